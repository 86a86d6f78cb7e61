import json

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from tiny import tiny_model

from ytrain import YtrainError, load_model


@pytest.fixture
def saved(tmp_path):
    tiny_model(features=("groups",)).save(tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def test_a_model_carries_its_architecture(saved):
    model, original = load_model(saved), tiny_model(features=("groups",))

    assert model.architecture == original.architecture
    for name, array in original.weights.items():
        np.testing.assert_array_equal(model.weights[name], array)


def test_a_folder_stands_for_its_newest_model(saved):
    assert load_model(saved.parent).digest == load_model(saved).digest


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-5] + bytes([data[-5] ^ 1]) + data[-4:],
        lambda data: data.replace(b"architecture", b"architectura"),
        lambda data: b"not a model, but some text that is long enough",
    ],
)
def test_a_damaged_model_is_named_as_such(saved, spoil):
    saved.write_bytes(spoil(saved.read_bytes()))

    with pytest.raises(YtrainError, match="is damaged") as error:
        load_model(saved)
    assert "\n" not in str(error.value)


def test_other_safetensors_files_are_refused(tmp_path):
    safetensors.numpy.save_file({"x": np.zeros(3)}, tmp_path / "other.safetensors")

    with pytest.raises(YtrainError, match="not a ytrain model"):
        load_model(tmp_path / "other.safetensors")


@pytest.mark.parametrize("version", ["format", "feature_version"])
def test_a_model_from_a_later_release_asks_for_an_upgrade(saved, version):
    with safetensors.safe_open(saved, "numpy") as file:
        header = json.loads(file.metadata()["ytrain"])
    header[version] += 1
    safetensors.numpy.save_file(
        safetensors.numpy.load_file(saved), saved, {"ytrain": json.dumps(header)}
    )

    with pytest.raises(YtrainError, match="upgrade"):
        load_model(saved)
