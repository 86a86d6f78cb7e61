"""Outputs that are added to Ginny, their losses, and the example of both."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from commands import ytrain as command
from scipy.special import expit
from tiny import random_examples, random_position, tiny_model
from tiny_runs import tiny_arguments, tiny_train

import ytrain
from ytrain.export.onnx_file import onnx_bytes
from ytrain.network.backends import INTEGER_LEVELS, make_evaluator, make_gradient
from ytrain.network.cpu.gradient import KernelGradient
from ytrain.network.evaluator import evaluate_positions
from ytrain.selfplay.run.settings import read_settings

EXAMPLE = Path(__file__).parents[2] / "examples/length.py"
OUTPUTS = {"q": "cell", "length": "position", "area": "cell", "risk": "position"}


def positions(name="bent:6", count=3):
    rng = np.random.default_rng(0)
    return [random_position(ytrain.make_board(name), rng, 0.2) for _ in range(count)]


def test_the_example_learns_in_the_kernel_from_outside_the_checkout(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "mine.py")
    options = {"network.outputs.length": "position", "learner.losses.length": 1, "steps": 120}
    words = tiny_arguments("run", plugins=["mine.py"], **options, learner={"engine": "kernel"})

    result = command("train", *words, cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    first, *_, last = ytrain.read_metrics(tmp_path / "run")
    assert last["length_loss"] < first["length_loss"] / 4
    (outputs,) = ytrain.Ginny(tmp_path / "run").outputs(positions("triangle:6", 1))
    assert 2 < np.expm1(outputs["length"]) < 21  # and it needs no plug-in to be read


def test_a_model_file_records_its_outputs_and_its_digest_covers_them(tmp_path):
    model = tiny_model(outputs={"mine": "cell"})
    model.save(tmp_path / "model.safetensors")
    other = ytrain.Model(tiny_model(outputs={"mine": "position"}).architecture, model.weights)

    assert ytrain.load_model(tmp_path).architecture.options["outputs"] == {"mine": "cell"}
    assert ytrain.load_model(tmp_path).digest == model.digest != other.digest


def test_the_kernels_and_the_export_give_every_output_as_flax_does():
    model, some = tiny_model(width=32, outputs=OUTPUTS), positions()

    def outputs(*settings):
        evaluator = make_evaluator(model.architecture, model.weights, *settings, all_outputs=True)
        each = evaluate_positions(evaluator, some)
        return {name: np.stack([own[name] for own in each]) for name in each[0]}

    wanted, session = outputs("flax"), onnxruntime.InferenceSession(onnx_bytes(model))
    names = [output.name for output in session.get_outputs()]
    exported = session.run(None, ytrain.onnx_inputs(some, model.architecture.features))

    assert wanted.keys() == {"policy", "value", "reply", "owner", *OUTPUTS}
    assert (wanted["area"].shape, wanted["risk"].shape) == ((3, 37), (3,))
    assert names == ["logits", "value", "area", "length", "q", "risk"]
    for name, array in zip(names[2:], exported[2:], strict=True):
        np.testing.assert_allclose(array, wanted[name], atol=1e-5, strict=True)
    for precision, tolerance in (("float32", 1e-5), ("auto", 0.1 if INTEGER_LEVELS else 1e-5)):
        for name, array in outputs("kernel", precision).items():
            np.testing.assert_allclose(array, wanted[name], atol=tolerance, err_msg=name)


def test_the_outputs_of_a_finished_game_name_its_loser():
    position = ytrain.Position.setup(ytrain.make_board("triangle:2"), ["a1", "b1"], ["a2"], 1)

    (outputs,) = ytrain.Ginny(tiny_model(), 0).outputs([position])

    assert np.tanh(outputs["value"] / 2) == -1 and np.isneginf(outputs["policy"]).all()


def losses_of(model, examples, scales):
    gradient = KernelGradient(model.architecture, scales, 1)
    return gradient(model.weights, gradient.prepare([examples]))


def test_the_q_loss_weighs_each_visited_move_by_the_root_of_its_visits():
    model, (position,) = tiny_model(outputs={"q": "cell"}), positions(count=1)
    visits, values = np.zeros((2, 37), np.float32)
    moves = position.legal[:2]
    visits[moves], values[moves] = (9, 4), (1, -0.5)
    rng = np.random.default_rng(0)
    examples = random_examples([position], rng, visits=visits, move_values=values)
    first, second = expit(ytrain.Ginny(model, 0).outputs([position])[0]["q"][moves])

    _, losses = losses_of(model, examples, {"q": 1})

    entropies = -np.log(first), -0.25 * np.log(second) - 0.75 * np.log(1 - second)
    assert losses["q"] == pytest.approx((3 * entropies[0] + 2 * entropies[1]) / 6, rel=1e-4)


def test_only_a_loss_that_reads_the_visits_skips_positions_without_them(capsys):
    def shares(examples):  # which is NaN where a position has no visits
        totals = np.add.reduceat(examples.visits, examples.batch.starts[:-1])
        with np.errstate(invalid="ignore"):
            return examples.visits / np.repeat(totals, np.diff(examples.batch.starts))

    ytrain.register_loss("shares", shares, "policy")(lambda x, target, _: (x - target) ** 2)
    model, rng = tiny_model(), np.random.default_rng(0)
    both = random_examples(positions(count=2), rng, has_visits=np.array([True, False]))
    both.visits[37:] = 0
    first = random_examples(positions(count=1), rng, visits=both.visits[:37], value=both.value[:1])

    gradient, losses = losses_of(model, both, {"shares": 1, "value": 0})

    wanted, wanted_losses = losses_of(model, first, {"shares": 1, "value": 0})
    assert losses["shares"] == pytest.approx(wanted_losses["shares"])
    assert losses["value"] > 1.2 * wanted_losses["value"]
    np.testing.assert_allclose(gradient["embed"], wanted["embed"], atol=1e-5)
    assert capsys.readouterr().err.count("The loss shares skips") == 1


@pytest.mark.parametrize(
    "option", ["learner.losses.q=1.5", "network.outputs.q=CELL", "search.method=policy"]
)
def test_the_q_output_and_its_loss_come_together_and_stay_in_the_kernel(option):
    config = read_settings(["run=unused", option])

    assert (config.network.outputs, config.learner.losses["q"]) == ({"q": "cell"}, 1.5)
    gradient = make_gradient(config.network.architecture, config.learner, None)
    assert isinstance(gradient, KernelGradient)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"network.outputs.mine": "board"}, "network.outputs.mine must be cell or position"),
        ({"network.outputs.q": "position"}, "network.outputs.q must be cell"),
        ({"network.outputs.value": "cell"}, "cannot add value"),
        ({"network.outputs.logits": "cell"}, "cannot add logits"),
        ({f"network.outputs.o{k}": "cell" for k in range(13)}, "at most 12"),
        ({"learner.losses.length": 1}, "add network.outputs.length="),
    ],
)
def test_a_faulty_output_is_named(tmp_path, options, cause):
    with pytest.raises(ytrain.YtrainError, match=cause):
        tiny_train(tmp_path, steps=1, plugins=[EXAMPLE], **options)


def test_an_output_that_nothing_trains_is_pointed_out(tmp_path, capsys):
    tiny_train(tmp_path, steps=1, **{"network.outputs.mine": "cell"})

    assert "No loss trains the output mine" in capsys.readouterr().err
