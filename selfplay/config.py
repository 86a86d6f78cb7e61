"""The options of `ytrain train`. Their defaults and meanings are in conf/train.yaml."""

from dataclasses import dataclass
from typing import Literal

from ytrain.errors import YtrainError, require_range
from ytrain.learner_config import LearnerConfig
from ytrain.network.architecture import Architecture
from ytrain.ray_address import split_address
from ytrain.search.gumbel import SearchConfig
from ytrain.selfplay.actor import SelfPlayConfig
from ytrain.selfplay.actors_config import ActorsConfig
from ytrain.selfplay.board_mix import BoardsConfig
from ytrain.selfplay.replay import ReplayConfig


@dataclass(frozen=True)
class SavingConfig:
    minutes: float
    checkpoints: int
    snapshot_minutes: float
    games: int

    def __post_init__(self) -> None:
        require_range("saving.minutes", self.minutes, 0.01)
        require_range("saving.checkpoints", self.checkpoints, 2)
        require_range("saving.snapshot_minutes", self.snapshot_minutes, 0.01)
        require_range("saving.games", self.games, 0)


@dataclass(frozen=True)
class StrengthConfig:
    opponent: str
    board: str
    simulations: int
    pairs: int

    def __post_init__(self) -> None:
        require_range("strength.simulations", self.simulations, 0, 100_000)
        require_range("strength.pairs", self.pairs, 0, 10_000)


@dataclass(frozen=True)
class WandbConfig:
    mode: Literal["offline", "online", "disabled"]
    project: str
    entity: str | None


@dataclass(frozen=True)
class TrainConfig:
    preset: str
    run: str
    minutes: float
    steps: int | None
    cluster: str
    init: str | None
    seed: int
    json: bool
    log_steps: int
    network: Architecture
    boards: BoardsConfig
    search: SearchConfig
    selfplay: SelfPlayConfig
    replay: ReplayConfig
    learner: LearnerConfig
    actors: ActorsConfig
    saving: SavingConfig
    strength: StrengthConfig
    wandb: WandbConfig

    def __post_init__(self) -> None:
        require_range("minutes", self.minutes, 0.001)
        require_range("steps", 1 if self.steps is None else self.steps, 1)
        require_range("seed", self.seed, 0)
        require_range("log_steps", self.log_steps, 1)
        if not self.run.strip():
            raise YtrainError("run= needs a folder")
        if self.cluster.lower() in ("inline", "local", "auto"):
            object.__setattr__(self, "cluster", self.cluster.lower())
        else:
            split_address(self.cluster)
        if self.actors.gpus and self.selfplay.engine == "kernel":
            raise YtrainError("selfplay.engine=kernel runs only on CPUs, with actors.gpus=0")

    def is_finished(self, step: int, seconds: float) -> bool:
        return seconds >= self.minutes * 60 or (self.steps is not None and step >= self.steps)
