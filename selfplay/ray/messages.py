"""What the learner, the pool and the actors tell each other.

The recipe, weights and games travel as pickled bytes. The pool then needs none of their code, and
a stored game is a copy, which pins no memory in Ray's object store.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ytrain.selfplay.ray.config import ActorsConfig


class Setup(NamedTuple):
    """The learner's first message."""

    cluster: str
    actors: ActorsConfig
    environment: dict[str, str | None]  # for the actors
    plugins: bytes


class Start(NamedTuple):
    recipe: bytes
    seed: tuple[int, ...]  # each actor adds its own number


class Published(NamedTuple):
    step: int
    weights: bytes


class Demand(NamedTuple):
    """A running total, so that games still on their way to the learner count towards it."""

    positions: int


@dataclass
class Orders:
    """The newest message of each kind. Older ones are never queued."""

    start: Start | None = None
    published: Published | None = None
    demand: Demand | None = None


class Played(NamedTuple):
    """One task's result."""

    games: bytes
    positions: int
    seconds: float
    usage: dict[str, float]


class Report(NamedTuple):
    """The pool sends one after each result, and at least once a second."""

    played: list[Played]
    notices: list[str]
    playing: bool  # some actor has loaded and compiled its code
    actors: int  # that are running
    nodes: int  # that they are on
    replaced: int
