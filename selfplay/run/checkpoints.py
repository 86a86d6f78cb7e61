"""A checkpoint file holds arrays and JSON in safetensors format, with a checksum over both."""

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from ytrain.errors import YtrainError
from ytrain.system.files import write_atomic

CHECKPOINT_FORMAT = 3


class Checkpoint(NamedTuple):
    """A checkpoint holds the state from which a run resumes."""

    arrays: dict[str, np.ndarray]
    facts: dict[str, Any]  # the state that is stored as JSON, which includes "step"

    @property
    def step(self) -> int:
        return int(self.facts["step"])

    def part(self, name: str) -> dict[str, np.ndarray]:
        """Return the arrays whose keys begin with `name/`, with that prefix removed."""
        pairs = ((key.split("/", 1), array) for key, array in self.arrays.items())
        return {rest: array for (first, rest), array in pairs if first == name}


def _checksum(arrays: dict[str, np.ndarray]) -> int:
    total = 0
    for name in sorted(arrays):
        total = zlib.crc32(f"{name}{arrays[name].shape}{arrays[name].dtype}".encode(), total)
        total = zlib.crc32(arrays[name].data, total)
    return total


def _stored(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*.safetensors"))


def save_checkpoint(folder: Path, checkpoint: Checkpoint, keep: int) -> None:
    """Write a checkpoint and, once it is safely on disk, delete all but the newest `keep`."""
    arrays = {name: np.asarray(array, order="C") for name, array in checkpoint.arrays.items()}
    arrays["facts"] = np.frombuffer(json.dumps(checkpoint.facts).encode(), np.uint8)
    header = {"format": str(CHECKPOINT_FORMAT), "checksum": str(_checksum(arrays))}
    path = folder / f"step-{checkpoint.step:09}.safetensors"
    write_atomic(path, safetensors.numpy.save(arrays, header))
    for old in _stored(folder)[:-keep]:
        old.unlink()


def load_newest_checkpoint(folder: Path) -> tuple[Checkpoint | None, list[Path]]:
    """Return the newest intact checkpoint, and the paths of any damaged ones that are newer.

    The damaged files are renamed to end in `.damaged`. If no checkpoint is intact, the first result
    is None and no file is renamed.
    """
    damaged: list[Path] = []
    for path in reversed(_stored(folder)):
        try:
            checkpoint = _read(path)
        except (safetensors.SafetensorError, ValueError, KeyError, TypeError):
            damaged.append(path)
        else:
            return checkpoint, [bad.replace(bad.with_suffix(".damaged")) for bad in damaged]
    return None, damaged


def _read(path: Path) -> Checkpoint:
    with safetensors.safe_open(path, "numpy") as file:
        header, names = file.metadata(), file.keys()
        if int(header["format"]) > CHECKPOINT_FORMAT:
            raise YtrainError(f"{path} was made by a newer ytrain; upgrade to resume it")
        arrays = {name: file.get_tensor(name) for name in names}
    if str(_checksum(arrays)) != header["checksum"]:
        raise ValueError("wrong checksum")
    facts = json.loads(arrays.pop("facts").tobytes())
    return Checkpoint(arrays, facts)
