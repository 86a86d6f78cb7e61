"""These records hold the options of `ytrain train`, which conf/train.yaml describes."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from ytrain.cluster.address import split_address
from ytrain.config.ranges import Natural, Positive, within
from ytrain.errors import HUGE, YtrainError
from ytrain.eval.players.engine import Dialect
from ytrain.eval.tracking import WandbConfig
from ytrain.network.architecture import GINNY, Architecture
from ytrain.network.learner_config import LearnerConfig
from ytrain.search.selfplay.interface import SearchConfig
from ytrain.search.selfplay.methods import search_options
from ytrain.selfplay.games.actor import SelfPlayConfig
from ytrain.selfplay.games.board_mix import BoardsConfig
from ytrain.selfplay.games.replay import ReplayConfig
from ytrain.selfplay.ray.config import ActorsConfig


@dataclass(frozen=True)
class NetworkConfig:
    """These options choose the network's design, size, input features and added outputs."""

    design: str
    options: dict[str, Any]
    # Only Ginny, the built-in design, reads `width`, `depth` and `outputs`. Other designs read
    # `options`.
    width: int
    depth: int
    features: tuple[str, ...]
    # A value of None removes an output that the starting model (the option `init`) has.
    outputs: dict[str, str | None]

    def __post_init__(self) -> None:
        """Normalise the fields, so that two configs of the same network compare equal."""
        outputs = {name: kind.lower() for name, kind in self.outputs.items() if kind is not None}
        if outputs and self.design != GINNY:
            raise YtrainError(
                f"network.outputs adds outputs to Ginny alone; the design {self.design} returns"
                " its own, as with ytrain.GinnyHeads(outputs=...)"
            )
        object.__setattr__(self, "outputs", outputs)
        for name, value in self.values_for(self.architecture).items():
            object.__setattr__(self, name, value)

    @staticmethod
    def values_for(architecture: Architecture) -> dict[str, Any]:
        """Return the values of the `network.*` options that describe this architecture."""
        values: dict[str, Any] = asdict(architecture) | {"outputs": {}}
        return values | architecture.options | {"options": {}} if architecture.is_ginny else values

    @property
    def architecture(self) -> Architecture:
        own = {"width": self.width, "depth": self.depth, "outputs": self.outputs}
        options = own | self.options if self.design == GINNY else self.options
        return Architecture(self.design, options, self.features)


@dataclass(frozen=True)
class SavingConfig:
    minutes: Annotated[float, within(0.01)]
    checkpoints: Annotated[int, within(2)]
    snapshot_minutes: Annotated[float, within(0.01)]
    snapshot_steps: Positive | None
    games: Natural
    data: bool


@dataclass(frozen=True)
class StrengthConfig:
    """These options describe the short match that measures each snapshot's strength.

    A snapshot is a model that the run saves along the way.
    """

    opponent: str
    board: str
    simulations: Annotated[int, within(0, 100_000)]
    pairs: Annotated[int, within(0, 10_000)]


@dataclass(frozen=True)
class TrainConfig:
    preset: str
    run: str
    minutes: Annotated[float, within(0.001, HUGE)]
    steps: Positive | None
    cluster: str
    init: str | None
    data: tuple[str, ...]
    data_board: str | None
    held_out: Annotated[float, within(0, 0.9)]
    teacher: str | None
    seed: Natural
    json: bool
    plugins: tuple[str, ...]
    log_steps: Positive
    network: NetworkConfig
    boards: BoardsConfig
    search: SearchConfig
    selfplay: SelfPlayConfig
    replay: ReplayConfig
    learner: LearnerConfig
    actors: ActorsConfig
    saving: SavingConfig
    strength: StrengthConfig
    engines: dict[str, Dialect]
    wandb: WandbConfig

    def __post_init__(self) -> None:
        search_options(self.search)
        if not self.run.strip():
            raise YtrainError("run= needs a folder")
        if self.cluster.lower() in ("inline", "local", "auto"):
            object.__setattr__(self, "cluster", self.cluster.lower())
        else:
            split_address(self.cluster)

    def is_finished(self, step: int, seconds: float) -> bool:
        """Return whether a run has reached its limit on either training time or steps."""
        return seconds >= self.minutes * 60 or (self.steps is not None and step >= self.steps)
