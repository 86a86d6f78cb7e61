"""Model files: weights in safetensors, with the architecture and feature version beside them."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ytrain.errors import YtrainError, first_line
from ytrain.features import FEATURE_VERSION
from ytrain.files import user_path, write_atomic
from ytrain.network.architecture import Architecture, Weights

MODEL_FORMAT = 1
SHIPPED = Path(__file__).with_name("ginny.safetensors")
NEWEST, SNAPSHOTS = "model.safetensors", "models"  # within a run directory


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A network's weights. `load_model` makes one."""

    architecture: Architecture
    weights: Weights
    training: dict[str, Any] = field(default_factory=dict)  # step, minutes, games, where known

    @cached_property
    def digest(self) -> str:
        """Identifies the architecture and weights, wherever they are stored."""
        design = self.architecture
        digest = hashlib.sha256(json.dumps([design.width, design.depth, design.features]).encode())
        for name in sorted(self.weights):
            digest.update(np.asarray(self.weights[name], "<f4").tobytes())
        return digest.hexdigest()

    def save(self, path: str | Path) -> None:
        header = {
            "format": MODEL_FORMAT,
            "feature_version": FEATURE_VERSION,
            "architecture": asdict(self.architecture),
            "digest": self.digest,
            "training": self.training,
        }
        arrays = {name: np.ascontiguousarray(array) for name, array in self.weights.items()}
        write_atomic(path, safetensors.numpy.save(arrays, {"ytrain": json.dumps(header)}))

    def __repr__(self) -> str:
        count = sum(array.size for array in self.weights.values())
        return f"<Model {self.architecture.width}x{self.architecture.depth}, {count:,} weights>"


def load_model(name: str | Path = "ginny") -> Model:
    """The shipped `ginny`, the newest model of a run directory, or a .safetensors file."""
    shipped = isinstance(name, str) and name.lower() == "ginny"
    path = SHIPPED if shipped else user_path(name)
    if path.is_dir():
        path /= NEWEST
    if not path.is_file():
        raise YtrainError(f"no model at {path}; give ginny, a run directory or a .safetensors file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "ytrain" not in metadata:
                raise YtrainError(f"{path} is a safetensors file, but not a ytrain model")
            return _checked(path, json.loads(metadata["ytrain"]), file)
    except OSError as error:
        raise YtrainError(f"cannot read the model {path}: {first_line(error)}") from None
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise YtrainError(f"the model {path} is damaged: {first_line(error)}") from None


def _checked(path: Path, header: dict[str, Any], file: Any) -> Model:
    if header["format"] > MODEL_FORMAT or header["feature_version"] > FEATURE_VERSION:
        raise YtrainError(f"the model {path} was made by a newer ytrain; upgrade to use it")
    architecture = Architecture(**header["architecture"])
    weights = {name: file.get_tensor(name) for name in architecture.shapes}
    model = Model(architecture, weights, dict(header["training"]))
    if {name: array.shape for name, array in weights.items()} != architecture.shapes:
        raise ValueError("its weights do not fit its architecture")
    if model.digest != header["digest"]:
        raise ValueError("its weights do not match their checksum")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("some of its weights are not finite")
    return model


def snapshot_path(run: Path, step: int) -> Path:
    return run / SNAPSHOTS / f"step-{step:09}.safetensors"


def run_snapshots(run: Path) -> list[Path]:
    """A run's models over time, oldest first."""
    return sorted((run / SNAPSHOTS).glob("step-*.safetensors"))
