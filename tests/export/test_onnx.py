import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from commands import refusal, ytrain
from onnxruntime.quantization import quant_pre_process, quantize_dynamic
from onnxruntime.transformers.float16 import convert_float_to_float16
from sample_boards import stacked, wheel
from tiny import random_position, tiny_model

from ytrain import Ginny, Position, YtrainError, load_model, make_board
from ytrain.batch import pack
from ytrain.boards import board_from_json
from ytrain.export import onnx_file
from ytrain.export.onnx_file import export_onnx, onnx_bytes, onnx_inputs
from ytrain.features.compute import compute_features
from ytrain.features.sets import BUILT_IN_SETS, FEATURE_VERSION, num_features
from ytrain.network.jax_evaluator import JaxEvaluator

DOC = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")
BOARDS = ("bent:3", "bent:9", "bent:24", "triangle:4", "triangle:19", "hex:3", "hex:11", "hex:7x19")
MUDCRACKS = ("mudcrack:9:1", "mudcrack:120:2", "mudcrack:685:3")


def assert_agrees_with_jax(model, batches):
    session = onnxruntime.InferenceSession(onnx_bytes(model))
    sets = model.architecture.features
    batch = pack([position for positions in batches for position in positions])
    expected = JaxEvaluator(model.architecture, model.weights)(batch, compute_features(batch, sets))

    answers = [session.run(["logits", "value"], onnx_inputs(some, sets)) for some in batches]

    for (logits, values), some in zip(answers, batches, strict=True):
        assert (logits.shape, values.shape) == ((len(some), some[0].board.num_cells), (len(some),))
    for found, wanted in zip(zip(*answers, strict=True), expected, strict=True):
        np.testing.assert_allclose(np.concatenate(found, axis=None), wanted, rtol=0, atol=1e-4)


def test_the_shipped_model_agrees_with_jax_on_every_family_from_9_to_685_cells():
    rng = np.random.default_rng(0)
    boards = map(make_board, BOARDS + MUDCRACKS)
    batches = [[random_position(board, rng, fill) for fill in (0, 0.2, 0.6)] for board in boards]

    assert_agrees_with_jax(load_model(), batches)


@pytest.mark.parametrize(("width", "sets"), [(16, ()), (48, tuple(BUILT_IN_SETS))])
def test_any_architecture_agrees_for_any_batch_size_and_degree(width, sets):
    rng = np.random.default_rng(1)
    boards = [make_board("bent:4"), board_from_json(wheel(30)), board_from_json(stacked(20, 0))]
    batches = [[Position.start(boards[0])]]  # no groups at all
    for board, count in zip(boards * 2, (1, 2, 3, 67, 5, 1), strict=True):
        batches.append([random_position(board, rng, rng.random()) for _ in range(count)])

    assert_agrees_with_jax(tiny_model(width=width, features=sets), batches)


def test_onnxruntimes_own_tools_quantise_the_export_and_convert_it_to_float16(tmp_path):
    model = tiny_model(width=48)
    source, prepared, small = export_onnx(model, tmp_path), tmp_path / "p.onnx", tmp_path / "q.onnx"
    position = random_position(make_board("bent:5"), np.random.default_rng(0), 0.4)
    inputs = onnx_inputs([position], model.architecture.features)

    quant_pre_process(source, prepared)
    quantize_dynamic(prepared, small)
    half = convert_float_to_float16(onnx.load(source), keep_io_types=True).SerializeToString()

    wanted, *found = (
        np.concatenate(onnxruntime.InferenceSession(file).run(None, inputs), axis=None)
        for file in (source, small, half)
    )
    np.testing.assert_allclose(found, [wanted] * 2, atol=0.1 * np.abs(wanted).max())


def test_an_export_that_disagrees_with_jax_leaves_the_old_file(tmp_path, monkeypatch):
    build_graph = onnx_file.build_graph
    monkeypatch.setattr(onnx_file, "build_graph", lambda _: build_graph(tiny_model(seed=1)))
    (tmp_path / "model.onnx").write_bytes(old := onnx_file.ONNX_MARK + b"old")

    with pytest.raises(YtrainError, match="differs from JAX"):
        export_onnx(tiny_model(), tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


def test_the_command_writes_a_standard_file_from_which_the_documented_example_plays(tmp_path):
    model = tiny_model()
    model.save(tmp_path / "tiny.safetensors")

    result = ytrain("export", "model=tiny.safetensors", "json=true", cwd=tmp_path)

    assert result.stderr == ""
    path = tmp_path / json.loads(result.stdout)["path"]
    onnx.checker.check_model(path, full_check=True)
    assert {entry.key: entry.value for entry in onnx.load(path).metadata_props} == {
        "feature_version": str(FEATURE_VERSION),
        "feature_sets": " ".join(BUILT_IN_SETS),
        "digest": model.digest,
    }
    (example,) = re.findall(r"```python\n(.*?)```", DOC, re.DOTALL)
    said = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    position = Position.start(make_board("triangle:9")).play("c3").play("d5")
    instinct = Ginny(model, 0).analyse(position)
    assert said == f"{position.move_name(instinct.move)} {instinct.win_rate:.0%}\n"


def test_the_docs_give_the_width_of_every_feature_set():
    widths = {name: int(width) for name, width in re.findall(r"^\| `(\w+)` \| (\d+) \|", DOC, re.M)}

    assert list(widths.items()) == list(BUILT_IN_SETS.items())
    assert f"The first {num_features(())} columns" in DOC
    assert f"feature version {FEATURE_VERSION}" in DOC


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("model=missing", "no model at missing"),
        ("model=file", "damaged"),
        ("format=tflite", "format"),
        ("modle=ginny", "modle"),
        ("out=file", "it is a file"),
        ("out=file/below", "cannot create the folder"),
    ],
)
def test_bad_input_gets_a_one_line_cause_and_nothing_is_written(tmp_path, argument, cause):
    (tmp_path / "file").write_text("mine")

    assert cause in refusal("export", argument, cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_inputs_need_one_board_and_known_feature_sets():
    one, other = (Position.start(make_board(name)) for name in ("bent:3", "hex:3"))

    for positions in ([], [one, other]):
        with pytest.raises(YtrainError, match="all on the same board"):
            onnx_inputs(positions, "")
    with pytest.raises(YtrainError, match="no feature set 'magic'"):
        onnx_inputs([one], "magic")


@pytest.mark.parametrize("name", ["hex:4x6", "bent:6", "mudcrack:50:1"])
def test_a_program_without_ytrain_builds_the_same_inputs_from_a_board_file(tmp_path, name):
    path = Path(__file__).parents[2] / "examples/onnx/player.py"
    player, rng = runpy.run_path(str(path)), np.random.default_rng(0)
    ytrain("board", f"board={name}", "out=board.json", cwd=tmp_path)
    board, sets = json.loads((tmp_path / "board.json").read_text()), list(BUILT_IN_SETS)

    for fill in (0, 0.2, 0.4, 0.7):
        position = random_position(make_board(name), rng, fill)
        found = player["model_inputs"](board, position.stones, position.to_move, sets)

        for key, wanted in onnx_inputs([position], sets).items():
            np.testing.assert_allclose(found[key], wanted, atol=1e-6, err_msg=key)
    assert not re.search(r"import ytrain|from ytrain", path.read_text())
