"""This module defines what self-play asks of a search, and the options that searches share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Float32, Int

from ytrain.config.ranges import within
from ytrain.rules import Position

MAX_VISITS = 2**15 - 1  # the limit on one move's visits, since games store them in 16 bits


@dataclass(frozen=True)
class SearchConfig:
    """These are the options under `search`, which conf/train.yaml describes."""

    simulations: Annotated[int, within(2, 4096)]
    candidates: Annotated[int, within(2, 1024)]
    value_scale: Annotated[float, within(0.001, 10)]
    least_spread: Annotated[float, within(0, 2)]
    cheap_simulations: Annotated[int, within(2, 4096)] = 2
    method: str = "gumbel"
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = {name: value for name, value in self.options.items() if value is not None}
        object.__setattr__(self, "options", given)
        object.__setattr__(self, "method", self.method.lower())


class Searched(NamedTuple):
    """This class holds the result of a finished search in one game.

    Values run from -1 to 1, for the player about to move.
    """

    game: int  # the game's index among those that are searched together
    move: int
    policy: Float32[np.ndarray, " cell"]  # the policy's training target
    value: float  # the position's value under that policy
    move_value: float  # the value of `move`
    wins: bool  # whether the move ends the game
    visits: Int[np.ndarray, " cell"] | None  # each move's visits, or None if the search counts none
    move_values: Float32[np.ndarray, " cell"] | None  # each visited move's value, or NaN if unknown


class Search(Protocol):
    """A search runs many games at once.

    When a game's search has ended, the caller must call `play` or `restart` for that game before
    the next step.
    """

    has_cheap_moves: bool  # whether `play(..., cheap=True)` saves any work

    def begin_step(self) -> Callable[[], list[Searched]]:
        """Send positions to the network, and return a function that ends the step.

        That function waits for the network, and returns the results of the searches that ended.
        """

    def play(self, game: int, move: int, cheap: bool = False) -> None:
        """Play the move that a game's search chose. `cheap` asks for a smaller search next."""

    def restart(self, game: int, start: Position) -> None:
        """Replace one game by a new one from `start`."""
