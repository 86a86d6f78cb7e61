"""This module saves and loads models.

A model file holds the weights in the safetensors format. A JSON header in its metadata gives the
architecture, the feature version, a checksum, how far the model was trained and where it came from.
"""

import hashlib
import json
from contextlib import suppress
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
from ytrain.network.fingerprint import fingerprint, has_changed, uses_plugins
from ytrain.network.ginny_shape import Weights
from ytrain.snapshots import model_file
from ytrain.system.files import user_path, write_atomic

MODEL_FORMAT = 3
# A weight's magnitude must be below this, because a much larger one would overflow when squared.
_MAX_WEIGHT = 1e18
# The package includes two models. "ginny" is the newest, and "ginny-1" is the first release's
# model, which is kept as an opponent that never changes.
SHIPPED = ("ginny", "ginny-1")


class DamagedModel(YtrainError):
    """This error reports a model file that no upgrade or plug-in would make readable."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A model is a network's architecture with its weights. `load_model` reads one from a file.

    Attributes:
        architecture: The network's design, the design's options and the feature sets that it reads.
        weights: The network's parameters, as arrays by name.
        training: How far the model was trained, such as its `step`, `minutes` and `games`, where
            those are known.
        origin: The `version` and `commit` of the ytrain that trained the model, its `boards`, and
            its `parents`, which are the models and data sets that it learnt from. It is empty for a
            model that does not record them.

    Example:
        >>> ytrain.load_model("ginny").architecture.design
        'ginny'
    """

    architecture: Architecture
    weights: Weights
    training: dict[str, Any] = field(default_factory=dict)
    origin: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """Return a hash that identifies the architecture and weights, wherever they are stored."""
        return _digest(asdict(self.architecture), self.weights)

    def save(self, path: str | Path) -> None:
        """Write the model to a file, which `load_model` can read.

        Args:
            path: The .safetensors file to write or replace. Its folder is created if necessary.

        Raises:
            YtrainError: If the file cannot be written.

        Example:
            >>> model = ytrain.load_model("ginny")
            >>> model.save("copy.safetensors")
            >>> ytrain.load_model("copy.safetensors").digest == model.digest
            True
        """
        header = {
            "format": MODEL_FORMAT,
            "feature_version": FEATURE_VERSION,
            "architecture": asdict(self.architecture),
            "digest": self.digest,
            "training": self.training,
            "origin": self.origin,
        }
        if uses_plugins(self.architecture):
            # The fingerprint is the model's outputs on a few fixed positions. If a plug-in fails on
            # them, the weights are still saved, without a fingerprint.
            with suppress(YtrainError):
                header["fingerprint"] = fingerprint(self.architecture, self.weights)
        arrays = {name: np.asarray(array, order="C") for name, array in self.weights.items()}
        write_atomic(path, safetensors.numpy.save(arrays, {"ytrain": json.dumps(header)}))

    def __repr__(self) -> str:
        count = sum(array.size for array in self.weights.values())
        design = self.architecture
        name = "{width}x{depth}".format(**design.options) if design.is_ginny else design.design
        return f"<Model {name}, {count:,} weights>"


def _digest(architecture: dict[str, Any], weights: Weights) -> str:
    design, options, features = (architecture[key] for key in ("design", "options", "features"))
    # Ginny's hash is computed as it was in version 1 of the file format. It leaves out the weights'
    # names and shapes, which follow from the architecture.
    if design == GINNY:
        described = [options["width"], options["depth"], features]
        described += [options["outputs"]] if options.get("outputs") else []
    else:
        described = [design, options, features, {k: v.shape for k, v in weights.items()}]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(np.asarray(weights[name], "<f4").tobytes())
    return digest.hexdigest()


def is_shipped(name: object) -> bool:
    """Say whether `name` names one of the models that come with the package."""
    return isinstance(name, str) and name.lower() in SHIPPED


def load_model(name: str | Path = "ginny", *, verify: bool = True) -> Model:
    """Return a model that comes with the package, or one that is read from disk.

    Args:
        name: "ginny", "ginny-1", the path of a .safetensors file, or a run directory, which stands
            for its newest model. "RUN@best" is a run's strongest snapshot, and "RUN@STEP" is its
            snapshot at that step.
        verify: Whether to check that a plug-in's model still computes what it did when it was
            saved. The check runs the network, which may start JAX.

    Raises:
        YtrainError: If the model is missing or damaged, was made by a newer ytrain, or needs a
            plug-in that is not loaded or has changed.

    Example:
        >>> isinstance(ytrain.load_model("ginny"), ytrain.Model)
        True
    """
    if is_shipped(name):
        path = Path(__file__).with_name(f"{str(name).lower()}.safetensors")
    else:
        path = model_file(user_path(name))
    if not path.is_file():
        raise YtrainError(f"no model at {path}; give ginny, a run directory or a .safetensors file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "ytrain" not in metadata:
                raise DamagedModel(f"{path} is a safetensors file, but not a ytrain model")
            return _checked(path, json.loads(metadata["ytrain"]), file, verify)
    except OSError as error:
        raise DamagedModel(f"cannot read the model {path}: {first_line(error)}") from None
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        if _is_onnx(path):
            raise YtrainError(
                f"{path} is an ONNX file, which ytrain writes but cannot load; give the run or the"
                " .safetensors file that it was exported from"
            ) from None
        raise DamagedModel(f"the model {path} is damaged: {first_line(error)}") from None


def _is_onnx(path: Path) -> bool:
    """Say whether a file begins as ONNX does, with its IR version and then its producer's name."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".onnx" or file.read(3)[::2] == b"\x08\x12"


def _checked(path: Path, header: dict[str, Any], file: Any, verify: bool) -> Model:
    """Return the model in an open safetensors file, after checking its versions and weights."""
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
    model = Model(architecture, weights, dict(header["training"]), dict(header.get("origin", {})))
    shapes = {name: array.shape for name, array in weights.items()}
    if architecture.is_ginny and shapes != architecture.ginny_shape().shapes:
        raise ValueError("its weights do not fit its architecture")
    # The checksum is computed from `stored`, since `architecture` also holds the defaults of any
    # options that the design has gained since the model was saved.
    if _digest(stored, weights) != header["digest"]:
        raise ValueError("its weights do not match their checksum")
    if not all((np.abs(array) < _MAX_WEIGHT).all() for array in weights.values()):
        raise ValueError("some of its weights are not finite, or so large that they overflow")
    answers = header.get("fingerprint") if verify else None
    if answers and has_changed(answers, architecture, weights):
        raise YtrainError(
            f"the model {path} no longer computes what it was trained to, since the code of its"
            " design or its features has changed; restore that plug-in, or train a new model"
        )
    return model
