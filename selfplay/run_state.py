"""Everything that a checkpoint holds: the learner, the replay window, random state and totals."""

from typing import Any

import numpy as np

from ytrain.learner import Learner
from ytrain.learner_config import LearnerConfig
from ytrain.model import Model
from ytrain.selfplay.checkpoints import Checkpoint
from ytrain.selfplay.examples import make_examples
from ytrain.selfplay.replay import Replay, ReplayConfig

_SAMPLING, _ACTORS = 1, 2  # separate random streams


class RunState:
    def __init__(
        self, start: Model, learner: LearnerConfig, replay: ReplayConfig, seed: int
    ) -> None:
        # A run that starts from a model carries on that model's curriculum and learning rate.
        self.earlier = {key: start.training.get(f"total_{key}", 0) for key in ("steps", "minutes")}
        self.learner = Learner(start, learner, self.earlier["steps"])
        self.replay = Replay(replay)
        self.seconds = 0.0
        self._seed, self._actors_started = seed, 0
        self._rng = np.random.default_rng((seed, _SAMPLING))

    @property
    def total_steps(self) -> int:
        return int(self.earlier["steps"]) + self.learner.step

    def next_actor_seed(self) -> tuple[int, ...]:
        self._actors_started += 1
        return self._seed, _ACTORS, self.total_steps, self._actors_started

    def train(self) -> dict[str, float]:
        picks = self.replay.sample(self.learner.config.batch, self._rng)
        count = self.learner.shards
        return self.learner.train([make_examples(picks[k::count], self._rng) for k in range(count)])

    def model(self) -> Model:
        training = {
            "step": self.learner.step,
            "minutes": round(self.seconds / 60, 3),
            "games": self.replay.tally.games,
            "total_steps": self.total_steps,
            "total_minutes": round(self.earlier["minutes"] + self.seconds / 60, 3),
        }
        return Model(self.learner.architecture, self.learner.average, training)

    def checkpoint(self) -> Checkpoint:
        games, index = self.replay.to_arrays()
        parts = {"learner": self.learner.to_arrays(), "replay": games}
        facts: dict[str, Any] = {
            "step": self.learner.step,
            "seconds": self.seconds,
            "earlier": self.earlier,
            "actors_started": self._actors_started,
            "rng": self._rng.bit_generator.state,
            "replay": index,
        }
        arrays = {f"{part}/{k}": v for part, named in parts.items() for k, v in named.items()}
        return Checkpoint(arrays, facts)

    def restore(self, checkpoint: Checkpoint) -> None:
        facts = checkpoint.facts
        self.earlier, self.seconds = facts["earlier"], facts["seconds"]
        self.learner.restore(checkpoint.part("learner"), facts["step"], self.earlier["steps"])
        self.replay.restore(checkpoint.part("replay"), facts["replay"])
        self._actors_started, self._rng.bit_generator.state = facts["actors_started"], facts["rng"]
