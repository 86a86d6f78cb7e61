"""These are the messages that the learner, the pool and the actors send each other.

The weights, the games and the `Recipe` (the actors' settings) travel as pickled bytes, so the pool
can pass them on without importing their classes. Unpickling also copies each game, so keeping a
game does not tie up memory in Ray's object store.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ytrain.selfplay.ray.config import ActorsConfig


class Setup(NamedTuple):
    """The learner sends this message first, to say how the pool is to make its actors."""

    cluster: str
    actors: ActorsConfig
    environment: dict[str, str | None]  # the actors' environment variables
    plugins: bytes  # the result of `pack_plugins`


class Start(NamedTuple):
    """The learner sends this message to say what the actors are to play."""

    recipe: bytes
    seed: tuple[int, ...]  # each actor appends its own number to this seed


class Published(NamedTuple):
    """The learner sends this message with each new set of weights."""

    step: int
    weights: bytes


class Demand(NamedTuple):
    """The learner sends this message to say how many positions it wants in all.

    The number is a running total, so games that are still on their way count towards it.
    """

    positions: int


@dataclass
class Orders:
    """The pool keeps only the learner's newest message of each kind, and queues no older ones."""

    start: Start | None = None
    published: Published | None = None
    demand: Demand | None = None


class Played(NamedTuple):
    """An actor returns this result from each task."""

    games: bytes
    positions: int
    usage: dict[str, float]


class Report(NamedTuple):
    """The pool sends the learner a report after each result, and at least once a second."""

    played: list[tuple[str, Played]]  # each result, after the address of its node
    playing: bool  # whether some actor has loaded and compiled its code
    actors: int  # the number of actors that are running
    nodes: list[str]  # the address of each node that those actors are on
    replaced: int  # the number of actors that have been replaced so far
    seconds: float  # the time for which the pool has run
    busy_seconds: float  # the time for which each actor has had a task, summed over the actors
