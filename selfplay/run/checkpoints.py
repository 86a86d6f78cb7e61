"""Checkpoint files: arrays and JSON in one safetensors file, with a checksum over both."""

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
    arrays: dict[str, np.ndarray]
    facts: dict[str, Any]  # JSON; has "step"

    @property
    def step(self) -> int:
        return int(self.facts["step"])

    def part(self, name: str) -> dict[str, np.ndarray]:
        """The arrays stored under `name/`."""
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
    """Older checkpoints are pruned only once the new one is safely on disk."""
    arrays = {name: np.asarray(array, order="C") for name, array in checkpoint.arrays.items()}
    arrays["facts"] = np.frombuffer(json.dumps(checkpoint.facts).encode(), np.uint8)
    header = {"format": str(CHECKPOINT_FORMAT), "checksum": str(_checksum(arrays))}
    path = folder / f"step-{checkpoint.step:09}.safetensors"
    write_atomic(path, safetensors.numpy.save(arrays, header))
    for old in _stored(folder)[:-keep]:
        old.unlink()


def load_newest_checkpoint(folder: Path) -> tuple[Checkpoint | None, list[Path]]:
    """The newest sound checkpoint, and the damaged ones after it, which it lets us set aside."""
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
