"""Run by test_placement.py, since JAX fixes its number of devices when it starts.

Takes two steps on one device and on all of them, and saves both outcomes.
"""

import sys
from dataclasses import replace

import numpy as np
from tiny import tiny_model
from tiny_runs import tiny_arguments

from ytrain.network.learner import Learner
from ytrain.selfplay.games.actor import Actor
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe

config, model = read_settings(tiny_arguments("unused")), tiny_model(depth=1)
games = Actor(make_recipe(config), model.weights, 0, (0,)).play(100)
picks = [(game, index) for game in games for index in range(game.positions)][:15]


class NoSymmetry:
    def integers(self, _, size):
        return np.zeros(size, int)


results = {}
# A learner uses no more devices than its batch has positions.
for name, batch in (("single", 1), ("sharded", len(picks))):
    learner = Learner(
        model.architecture,
        model.weights,
        replace(config.learner, engine="flax", batch=batch, warmup_steps=1),
    )
    count = learner.shards
    shards = [make_examples(picks[k::count], NoSymmetry()) for k in range(count)]
    results[f"{name}/losses"] = [learner.train(learner.prepare(shards))["loss"] for _ in range(2)]
    results[f"{name}/shards"] = count
    results |= {f"{name}/{key}": array for key, array in learner.to_arrays().items()}
np.savez(sys.argv[1], **results)
