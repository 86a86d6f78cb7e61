"""Designs that are built from Ginny's parts, warm starts between designs, and counts of FLOPs."""

import shutil
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
import pytest
from commands import ytrain as command
from tiny import random_examples, random_position, tiny_model
from tiny_runs import tiny_arguments, tiny_train

import ytrain
from ytrain.batch import pack
from ytrain.export.onnx_file import onnx_bytes
from ytrain.network.architecture import Architecture
from ytrain.network.backends import INTEGER_LEVELS, flops_per_cell, initial_weights, make_evaluator
from ytrain.network.evaluator import evaluate
from ytrain.network.jax_gradient import JaxGradient
from ytrain.network.jax_network import Arithmetic, jax_network
from ytrain.network.warm_start import warm_start
from ytrain.selfplay.run.settings import read_settings

EXAMPLE = Path(__file__).parents[2] / "examples/ginny_attention.py"
BOARDS = ("triangle:3", "triangle:12", "bent:6", "mudcrack:90:1", "hex:4x6")


@ytrain.register_network("in_stacks")
class InStacks(nn.Module):
    width: int = 32
    stacks: tuple[int, ...] = (1, 2)

    @nn.compact
    def __call__(self, graph):
        state = ytrain.GinnyEmbedding(self.width)(graph)
        for number, depth in enumerate(self.stacks):
            blocks = ytrain.GinnyBlocks(depth, name=f"stack_{99 - number}")  # sorts the wrong way
            # The blocks must read nothing of the graph but its links, its groups and its positions.
            state = blocks(state, graph._replace(features=state))
        others = {"pair": state[:, :2], "edges": graph.gather(state)[..., 0], "total": state.sum()}
        return ytrain.GinnyHeads({"q": "cell"})(state, graph) | others


@ytrain.register_network("looped")
class Looped(nn.Module):
    loop: str = "python"

    @nn.compact
    def __call__(self, graph):
        matrix = self.param("matrix", nn.initializers.normal(), (9, 9))
        state = graph.features[:, :9]
        if self.loop == "python":
            for _ in range(12):
                state = state @ matrix
        elif self.loop == "scan":
            state = jax.lax.scan(
                lambda x, _: (jax.jit(jnp.dot)(x, matrix), None), state, length=12
            )[0]
        else:
            state = jax.lax.while_loop(lambda x: x.sum() > 1, lambda x: x @ matrix, state)
        return {"policy": state[:, 0], "value": graph.pool_mean(state)[:, 0]}


def positions():
    rng = np.random.default_rng(0)
    return [random_position(ytrain.make_board(name), rng, 0.3) for name in BOARDS]


def answers(model, *settings):
    evaluator = make_evaluator(model.architecture, model.weights, *settings)
    logits, values, _ = evaluate(evaluator, pack(positions()))
    return np.concatenate([logits[np.isfinite(logits)], values])


def started_from(model, design, features=None, **options):
    architecture = Architecture(design, options, features or model.architecture.features)
    start = warm_start(model.weights, model.architecture, architecture, 0)
    return ytrain.Model(architecture, start.weights), start


@pytest.mark.parametrize("stacks", [(1, 2), (2, 2)])
def test_a_variant_started_from_ginny_plays_as_ginny_however_its_blocks_are_stacked(stacks):
    ginny = tiny_model(width=32, depth=3, features=("distance",))

    variant, start = started_from(ginny, "in_stacks", ("groups", "distance"), stacks=stacks)

    np.testing.assert_allclose(answers(variant), answers(ginny), atol=1e-4)
    assert {*start.weights} - {*start.copied} == {"GinnyHeads_0/q_output"}


def test_restacking_a_variant_keeps_its_play_and_dropping_blocks_is_reported():
    variant, _ = started_from(tiny_model(width=32, depth=3), "in_stacks", stacks=(1, 2))

    deeper, all_used = started_from(variant, "in_stacks", stacks=(3, 2))
    _, cut = started_from(variant, "in_stacks", stacks=(2,))

    np.testing.assert_allclose(answers(deeper), answers(variant), atol=1e-5)
    assert "Left out" not in all_used.describe("old")
    assert "Left out of old, wholly or in part: stack_98 (context," in cut.describe("old")


def test_an_output_with_a_number_for_each_slot_does_not_disturb_the_others():
    ginny = tiny_model(width=32, depth=3)
    variant, _ = started_from(ginny, "in_stacks")

    (found,), (wanted,) = (ytrain.Ginny(m, 0).outputs(positions()[3:4]) for m in (variant, ginny))

    assert positions()[3].board.neighbours.shape[1] > 6
    assert found.keys() == {*wanted, "q", "pair"}
    np.testing.assert_allclose(found["policy"], wanted["policy"], atol=1e-5)


def test_choosing_a_size_keeps_the_outputs_of_the_first_model(tmp_path):
    tiny_model(outputs={"q": "cell"}).save(start := tmp_path / "start.safetensors")

    config = read_settings(["run=unused", f"init={start}", "network=large"])

    assert (config.network.width, config.network.outputs) == (96, {"q": "cell"})


def test_ginny_can_be_started_from_a_variant_again():
    ginny = tiny_model(width=32, depth=3)

    again, _ = started_from(started_from(ginny, "in_stacks")[0], "ginny", width=32, depth=3)

    assert again.digest == ginny.digest


def test_the_kernel_computes_a_variants_blocks_as_jax_does():
    variant, _ = started_from(tiny_model(width=32, depth=3), "in_stacks")
    examples = random_examples(positions(), np.random.default_rng(0))

    def gradient(kernel):
        scales, devices = {"policy": 1, "value": 2, "q": 1}, jax.devices("cpu")[:1]
        backend = JaxGradient(variant.architecture, scales, devices, Arithmetic(kernel=kernel))
        return backend(variant.weights, backend.prepare([examples]))[0]

    np.testing.assert_allclose(answers(variant, "kernel"), answers(variant, "flax"), atol=1e-5)
    ours = gradient(True)
    for name, wanted in gradient(False).items():
        np.testing.assert_allclose(
            ours[name], wanted, atol=1e-4 * np.abs(wanted).max(), err_msg=name
        )


@pytest.mark.skipif(not INTEGER_LEVELS, reason="this CPU multiplies integers no faster")
def test_in_self_play_a_variants_blocks_run_in_integers_and_follow_new_weights():
    variant, _ = started_from(tiny_model(width=32, depth=3), "in_stacks")
    name, batch = "stack_98/update", pack(positions())
    changed = variant.weights | {name: -variant.weights[name]}
    fast = make_evaluator(variant.architecture, variant.weights, precision="auto")

    for weights in (variant.weights, changed):
        fast.set_weights(weights)
        exact = evaluate(make_evaluator(variant.architecture, weights), batch)[1]
        assert 1e-6 < np.abs(evaluate(fast, batch)[1] - exact).max() < 0.03


def test_a_variant_exports_with_its_further_outputs():
    variant, _ = started_from(tiny_model(width=32, depth=3), "in_stacks")
    position = positions()[3]

    session = onnxruntime.InferenceSession(onnx_bytes(variant))

    assert [output.name for output in session.get_outputs()] == ["logits", "value", "pair", "q"]
    _, _, pair, q = session.run(None, ytrain.onnx_inputs([position], variant.architecture.features))
    (wanted,) = ytrain.Ginny(variant, 0).outputs([position])
    np.testing.assert_allclose(pair[0], wanted["pair"], atol=1e-4, strict=True)
    np.testing.assert_allclose(q[0], wanted["q"], atol=1e-4, strict=True)


def test_the_example_starts_from_a_ginny_and_trains_outside_the_checkout(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "mine.py")
    ginny = tiny_model(depth=4)
    ginny.save(tmp_path / "start.safetensors")
    network = {"design": "ginny_attention", "options": {"width": 16, "stages": 1}}
    words = tiny_arguments("run", network=network, init="start.safetensors", steps=3)

    result = command("train", *words, "plugins=[mine.py]", cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    assert "GinnyBlocks_0 (context, message, message_bias, update), GinnyHea" in result.stderr
    assert "Starting fresh: RMSNorm_0 (scale), Dense_0 (bias, kernel), Dense_1" in result.stderr
    ytrain.load_plugins(EXAMPLE)
    first, last = map(ytrain.load_model, sorted(tmp_path.glob("run/models/*")))
    np.testing.assert_allclose(answers(first), answers(ginny), atol=1e-4)
    assert np.abs(last.weights["Dense_3/kernel"]).max() > 0
    assert onnx_bytes(last)


def test_the_example_has_the_size_of_the_shipped_model():
    ytrain.load_plugins(EXAMPLE)

    shapes = jax_network(Architecture("ginny_attention", {}, ())).shapes

    stacks = [shape for name, shape in shapes.items() if name.endswith("/update")]
    assert (
        np.concatenate([*map(np.zeros, stacks)]).shape
        == ytrain.load_model().weights["update"].shape
    )


def test_init_adds_keeps_and_drops_outputs(tmp_path, capsys):
    model = tiny_model(depth=1, outputs={"kept": "cell", "gone": "position"})
    model.save(start := tmp_path / "start.safetensors")
    options = {"network.width": 32, "network.outputs.gone": None, "learner.losses.q": 1}

    tiny_train(tmp_path / "run", steps=1, init=start, **options)

    first = ytrain.load_model(min(tmp_path.glob("run/models/*")))
    (new,), (old,) = (ytrain.Ginny(one, 0).outputs(positions()[2:3]) for one in (first, model))
    assert new.keys() == old.keys() - {"gone"} | {"q"}
    for name in new.keys() - {"q"}:
        np.testing.assert_allclose(new[name], old[name], atol=1e-5)
    said = capsys.readouterr().err
    assert "Starting fresh: q_output." in said and "in part: gone_output." in said
    assert ytrain.train(tmp_path / "run", steps=2).step == 2


@pytest.mark.parametrize("network", [{"design": "looped"}, {"design": "in_stacks"}])
def test_init_from_a_model_of_which_nothing_fits_is_an_error(tmp_path, network):
    tiny_model(outputs={"q": "cell"}).save(start := tmp_path / "start.safetensors")

    with pytest.raises(ytrain.YtrainError, match="no weight of the model in init= fits"):
        tiny_train(tmp_path / "run", steps=1, init=start, network=network)


def test_weights_of_any_design_are_copied_by_name_and_shape():
    source = Architecture("looped", {}, ())
    model = ytrain.Model(source, initial_weights(source, 5))

    np.testing.assert_equal(started_from(model, "looped", loop="scan")[0].weights, model.weights)


@pytest.mark.parametrize("loop", ["python", "scan"])
def test_every_turn_of_a_loop_counts_towards_the_flops(loop):
    assert flops_per_cell(Architecture("looped", {"loop": loop}, ())) == 12 * 2 * 9 * 9


def test_a_loop_of_unknown_length_gives_no_count():
    assert np.isnan(flops_per_cell(Architecture("looped", {"loop": "while"}, ())))


def test_ginny_and_the_same_network_as_a_plug_in_count_alike():
    ginny = tiny_model(width=32, depth=3, outputs={"q": "cell"}).architecture

    variant = flops_per_cell(Architecture("in_stacks", {}, ginny.features))

    assert variant == pytest.approx(flops_per_cell(ginny), rel=0.02)
