from dataclasses import replace

import numpy as np
import optax
import pytest
from tiny import random_examples, random_position, tiny_model

from ytrain import YtrainError, make_board
from ytrain.batch import pack
from ytrain.network.learner import Learner
from ytrain.network.optimiser import learning_rate
from ytrain.selfplay.run.settings import read_settings


@pytest.fixture(scope="module")
def config():
    return replace(read_settings(["run=unused"]).learner, warmup_steps=1, average_steps=1)


@pytest.fixture(scope="module")
def shard():
    """Arbitrary targets, which only a network that is trained throughout can learn by heart."""
    rng = np.random.default_rng(0)
    positions = [random_position(make_board(f"mudcrack:20:{seed}"), rng) for seed in range(24)]
    batch = pack(positions)
    policy, nothing = np.zeros((2, len(batch.stones)), np.float32)
    policy[batch.starts[:-1] + [rng.choice(position.legal) for position in positions]] = 1
    won = rng.integers(2, size=24).astype(np.float32)
    return random_examples(positions, rng, policy=policy, value=won, reply=nothing, owner=nothing)


def learner_of(model, config):
    return Learner(model.architecture, model.weights, config)


def test_a_small_batch_is_learnt_by_heart(config, shard):
    learner = learner_of(tiny_model(), replace(config, rate=0.02))

    losses = [learner.train(learner.prepare([shard])) for _ in range(300)]

    assert losses[0]["policy_loss"] > 2
    assert losses[-1]["policy_loss"] < 0.1
    assert losses[-1]["value_loss"] < 0.1


def test_a_step_moves_every_weight_by_about_the_rate(config, shard):
    model = tiny_model()
    learner = learner_of(model, config)

    learner.train(learner.prepare([shard]))

    for name, after in learner.average.items():
        moved = np.sqrt(np.mean((after - model.weights[name]) ** 2))
        assert 0.05 * config.rate < moved < 2 * config.rate, name


def test_a_loss_that_is_not_finite_leaves_the_weights_alone(config, shard):
    model = tiny_model()
    learner = learner_of(model, config)

    with pytest.raises(YtrainError, match="not finite"):
        learner.train(learner.prepare([shard._replace(policy=shard.policy * np.nan)]))

    np.testing.assert_equal(learner.average, model.weights)


def test_the_optimiser_and_its_arguments_come_from_the_options(config, shard):
    """Lion moves a weight by the rate or not at all."""
    model = tiny_model()
    lion = replace(
        config, optimiser="lion", optimiser_options={"weight_decay": 0}, schedule="constant"
    )
    learner = learner_of(model, lion)

    learner.train(learner.prepare([shard]))

    moved = np.abs(learner.average["head"] - model.weights["head"]) / config.rate
    assert set(moved.round(3).flat) - {0} == {1}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"optimiser": "clip"}, "one of Optax's"),
        ({"optimiser_options": {"bta": 1}}, "bta"),
        ({"optimiser_options": {"refresh_steps": 0}}, "refresh_steps at least 1"),
    ],
)
def test_an_optimiser_that_optax_lacks_is_named(config, change, cause):
    with pytest.raises(YtrainError, match=cause):
        learner_of(tiny_model(), replace(config, **change))


@pytest.mark.parametrize("step", [0, 30, 100, 500])
def test_the_schedules_are_optaxs(config, step):
    config = replace(config, rate=0.5, decay_steps=100, final_share=0.1)
    wanted = {
        "cosine": optax.cosine_decay_schedule(0.5, 100, alpha=0.1),
        "linear": optax.linear_schedule(0.5, 0.05, 100),
        "constant": optax.constant_schedule(0.5),
    }

    for name, schedule in wanted.items():
        found = learning_rate(replace(config, schedule=name), step, 777)
        assert found == pytest.approx(float(schedule(step)), rel=1e-5), name
