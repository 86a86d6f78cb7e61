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
from ytrain.features.sets import FEATURE_VERSION
from ytrain.network.architecture import GINNY, Architecture
from ytrain.network.ginny_shape import Weights
from ytrain.system.files import user_path, write_atomic

MODEL_FORMAT = 3
_MOST_WEIGHT = 1e18  # its square is about the largest float32
SHIPPED = ("ginny", "ginny-1")  # the newest weights, and the first release's as a fixed opponent
NEWEST, SNAPSHOTS = "model.safetensors", "models"  # within a run directory


class DamagedModel(YtrainError):
    """No upgrade or plug-in would make the file readable."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A network's weights. `load_model` makes one."""

    architecture: Architecture
    weights: Weights
    training: dict[str, Any] = field(default_factory=dict)  # step, minutes, games, where known

    @cached_property
    def digest(self) -> str:
        """Identifies the architecture and weights, wherever they are stored."""
        return _digest(asdict(self.architecture), self.weights)

    def save(self, path: str | Path) -> None:
        header = {
            "format": MODEL_FORMAT,
            "feature_version": FEATURE_VERSION,
            "architecture": asdict(self.architecture),
            "digest": self.digest,
            "training": self.training,
        }
        arrays = {name: np.asarray(array, order="C") for name, array in self.weights.items()}
        write_atomic(path, safetensors.numpy.save(arrays, {"ytrain": json.dumps(header)}))

    def __repr__(self) -> str:
        count = sum(array.size for array in self.weights.values())
        design = self.architecture
        name = "{width}x{depth}".format(**design.options) if design.is_ginny else design.design
        return f"<Model {name}, {count:,} weights>"


def _digest(architecture: dict[str, Any], weights: Weights) -> str:
    design, options, features = (architecture[key] for key in ("design", "options", "features"))
    if design == GINNY:  # as in format 1, where the options fixed the weights' names and shapes
        described = [options["width"], options["depth"], features]
        described += [options["outputs"]] if options.get("outputs") else []
    else:
        described = [design, options, features, {k: v.shape for k, v in weights.items()}]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(np.asarray(weights[name], "<f4").tobytes())
    return digest.hexdigest()


def is_shipped(name: object) -> bool:
    return isinstance(name, str) and name.lower() in SHIPPED


def load_model(name: str | Path = "ginny") -> Model:
    """A shipped model, the newest model of a run directory, or a .safetensors file."""
    path = user_path(name)
    if is_shipped(name):
        path = Path(__file__).with_name(f"{str(name).lower()}.safetensors")
    if path.is_dir():
        path /= NEWEST
    if not path.is_file():
        raise YtrainError(f"no model at {path}; give ginny, a run directory or a .safetensors file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "ytrain" not in metadata:
                raise DamagedModel(f"{path} is a safetensors file, but not a ytrain model")
            return _checked(path, json.loads(metadata["ytrain"]), file)
    except OSError as error:
        raise DamagedModel(f"cannot read the model {path}: {first_line(error)}") from None
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise DamagedModel(f"the model {path} is damaged: {first_line(error)}") from None


def _checked(path: Path, header: dict[str, Any], file: Any) -> Model:
    if header["format"] > MODEL_FORMAT or header["feature_version"] > FEATURE_VERSION:
        raise YtrainError(f"the model {path} was made by a newer ytrain; upgrade to use it")
    stored = dict(header["architecture"])
    if header["format"] == 1:
        stored = {"design": GINNY, "features": stored.pop("features"), "options": stored}
    try:
        architecture = Architecture(**stored)
    except YtrainError as error:
        raise YtrainError(f"cannot open the model {path}: {error}") from None
    weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    model = Model(architecture, weights, dict(header["training"]))
    shapes = {name: array.shape for name, array in weights.items()}
    if architecture.is_ginny and shapes != architecture.ginny_shape().shapes:
        raise ValueError("its weights do not fit its architecture")
    if _digest(stored, weights) != header["digest"]:  # the design may have gained options since
        raise ValueError("its weights do not match their checksum")
    if not all((np.abs(array) < _MOST_WEIGHT).all() for array in weights.values()):
        raise ValueError("some of its weights are not finite, or so large that they overflow")
    return model


def snapshot_path(run: Path, step: int) -> Path:
    return run / SNAPSHOTS / f"step-{step:09}.safetensors"


def run_snapshots(run: Path) -> list[Path]:
    """A run's models over time, oldest first."""
    return sorted((run / SNAPSHOTS).glob("step-*.safetensors"))
