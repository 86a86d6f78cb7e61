from dataclasses import replace

import numpy as np
import pytest
from tiny import random_position, tiny_model

from ytrain import YtrainError, make_board
from ytrain.batch import pack
from ytrain.learner import Learner
from ytrain.network.targets import Targets
from ytrain.selfplay.settings import read_settings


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
    return batch, Targets(policy, rng.integers(2, size=24).astype(np.float32), nothing, nothing)


def test_a_small_batch_is_learnt_by_heart(config, shard):
    learner = Learner(tiny_model(), replace(config, rate=0.02))

    losses = [learner.train([shard]) for _ in range(300)]

    assert losses[0]["policy_loss"] > 2
    assert losses[-1]["policy_loss"] < 0.1
    assert losses[-1]["value_loss"] < 0.1


def test_a_step_moves_every_weight_by_about_the_rate(config, shard):
    model = tiny_model()
    learner = Learner(model, config)

    learner.train([shard])

    for name, after in learner.average.items():
        moved = np.sqrt(np.mean((after - model.weights[name]) ** 2))
        assert 0.05 * config.rate < moved < 2 * config.rate, name


def test_a_loss_that_is_not_finite_leaves_the_weights_alone(config, shard):
    model, (batch, targets) = tiny_model(), shard
    learner = Learner(model, config)

    with pytest.raises(YtrainError, match="not finite"):
        learner.train([(batch, targets._replace(value=targets.value * np.nan))])

    np.testing.assert_equal(learner.average, model.weights)
