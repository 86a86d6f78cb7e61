import dataclasses
import json
import os
import re
import sys
import textwrap

import cloudpickle
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from commands import ytrain as command
from tiny_runs import tiny_train

import ytrain
from ytrain.export.onnx_file import onnx_bytes
from ytrain.network.architecture import Architecture, typed_options
from ytrain.network.backends import initial_weights

DESIGN = """
import flax.linen as nn
import jax
import ytrain

@ytrain.register_network("{name}")
class Mine(nn.Module):
    width: int = 4
    hops: tuple[int, ...] = (1, 2)

    @nn.compact
    def __call__(self, graph):
        cells = nn.Dense(self.width)(graph.features)
        return {outputs}
"""
FINE = '{"policy": cells[:, 0], "value": graph.pool_max(cells)[:, 0]}'


@pytest.fixture
def design(tmp_path):
    """Registers a design under a name that no other test has."""

    def register(outputs=FINE):
        name = re.sub(r"\W", "_", tmp_path.name).lower()
        (tmp_path / "mine.py").write_text(DESIGN.format(name=name, outputs=outputs))
        ytrain.load_plugins([tmp_path / "mine.py"])
        return name

    return register


def model_of(name, **options):
    architecture = Architecture(name, options, ())
    return ytrain.Model(architecture, initial_weights(architecture, 0))


def test_a_model_records_its_design_and_options_and_its_digest_covers_them(design, tmp_path):
    model, path = model_of(design(), hops=[3]), tmp_path / "model.safetensors"
    model.save(path)

    loaded = ytrain.load_model(path)

    assert (loaded.architecture.options, loaded.digest) == ({"width": 4, "hops": [3]}, model.digest)
    np.testing.assert_equal(loaded.weights, model.weights)
    assert model_of(model.architecture.design, hops=[4]).digest != model.digest
    with safetensors.safe_open(path, "numpy") as file:
        header = file.metadata()["ytrain"].replace('"hops": [3]', '"hops": [4]')
    safetensors.numpy.save_file(model.weights, path, {"ytrain": header})
    with pytest.raises(ytrain.YtrainError, match="checksum"):
        ytrain.load_model(path)


@pytest.mark.parametrize(
    ("outputs", "options", "cause"),
    [
        (FINE, {"network.options.wdth": 3}, "did you mean network.options.width"),
        (FINE, {"network.options.width": "wide"}, "network.options.width must be a whole number"),
        (FINE, {"selfplay.engine": "kernel"}, "engine=kernel cannot compute the design"),
        (FINE, {"learner.losses.magic": 1}, "no loss 'magic'"),
        ("cells", {}, "must return a dict"),
        ('{"policy": cells, "value": cells}', {}, "one number for each cell"),
        ("nn.BatchNorm(False)(cells)", {}, "it keeps batch_stats"),
        ("graph.edges", {}, r"mine.py, line 14: AttributeError"),
    ],
    ids=range(8),
)
def test_a_faulty_design_gets_one_line_and_starts_no_run(design, tmp_path, outputs, options, cause):
    with pytest.raises(ytrain.YtrainError, match=cause) as caught:
        tiny_train(tmp_path / "run", steps=1, **{"network.design": design(outputs)}, **options)

    assert "\n" not in str(caught.value)
    assert not (tmp_path / "run" / "config.yaml").exists()


def test_a_design_that_does_not_convert_is_pointed_to_the_helpers(design):
    most = "jax.pure_callback(lambda x: x, *[graph.pool_max(cells)] * 2)"
    model = model_of(design(f'{{"policy": cells[:, 0], "value": {most}[:, 0]}}'))

    with pytest.raises(ytrain.YtrainError, match=r"methods of ytrain\.Graph"):
        onnx_bytes(model)


def test_a_field_with_a_default_factory_is_an_option_with_that_default():
    @dataclasses.dataclass
    class Design:
        width: int
        hops: list[int] = dataclasses.field(default_factory=lambda: [1, 2])

    sent = cloudpickle.loads(cloudpickle.dumps(Design))  # as to a Ray worker

    assert typed_options("mine", sent, {"width": 4}) == {"width": 4, "hops": [1, 2]}
    assert typed_options("mine", sent, {"width": 4, "hops": [3]}) == {"width": 4, "hops": [3]}


def test_a_converter_that_cannot_be_imported_is_blamed_and_not_the_design(design, monkeypatch):
    monkeypatch.setitem(sys.modules, "flax.nnx", None)

    with pytest.raises(ytrain.YtrainError, match="needs a working jax2onnx"):
        onnx_bytes(model_of(design()))


def test_weights_that_no_longer_fit_their_design_are_refused(design):
    model = model_of(design())
    wider = Architecture(model.architecture.design, {"width": 5}, ())

    with pytest.raises(ytrain.YtrainError, match="has its code changed"):
        ytrain.Ginny(ytrain.Model(wider, model.weights))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(:", "SyntaxError"),
        ("import ytrain\n1 / 0", "line 2: ZeroDivisionError"),
        (DESIGN.format(name="ginny", outputs=FINE), "already a network design named 'ginny'"),
        (DESIGN.format(name="My Net", outputs=FINE), "lower-case letters"),
        ("import ytrain\nytrain.register_network('plain')(dict)", "flax.linen.Module"),
        (None, "there is no Python file"),
    ],
    ids=range(6),
)
def test_a_faulty_file_gets_its_cause(tmp_path, source, cause):
    if source:
        (tmp_path / "bad.py").write_text(source)

    with pytest.raises(ytrain.YtrainError, match=cause):
        ytrain.load_plugins([tmp_path / "bad.py"])


def test_an_installed_package_is_found_by_its_entry_point(tmp_path):
    (info := tmp_path / "wheels-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: wheels\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[ytrain.plugins]\nwheels = wheels\n")
    source = """
        import ytrain

        @ytrain.register_family("tiny", sizes=range(1, 2))
        def tiny(size):
            return {"neighbours": [[1, 2], [0, 2], [0, 1]], "sides": [[0, 1], [1, 2], [2, 0]]}
    """
    (tmp_path / "wheels.py").write_text(textwrap.dedent(source))

    variables = os.environ | {"PYTHONPATH": str(tmp_path)}
    result = command("board", "board=tiny:1", "json=true", cwd=tmp_path, env=variables)

    assert json.loads(result.stdout)["cells"] == 3
