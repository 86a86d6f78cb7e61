"""This module runs a search that is one Python function, and checks what the function returns."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ytrain.errors import YtrainError
from ytrain.network.evaluator import Evaluator, evaluate_positions
from ytrain.plugins import users_code
from ytrain.rules import EMPTY, Position
from ytrain.search.selfplay.interface import MAX_VISITS, Searched

_ROUNDING = 1e-3  # the tolerance by which a policy's sum may miss 1, or a value pass -1 or 1


class SearchResult(NamedTuple):
    """A search result holds what a plug-in's search found in one position.

    Values run from -1 to 1, for the player about to move.

    Attributes:
        move: The index of the cell to play.
        policy: The policy's training target, with a probability for each cell.
        value: The position's value under that policy.
        visits: How often each cell was tried. If it is left out, each empty cell with a finite
            entry in `move_values` counts as tried once.
        move_values: Each cell's value as a move, which is read only where there are visits. If both
            this and `visits` are left out, the move played is stored with one visit, and with a
            blend of the values from the rest of its game.

    Example:
        >>> result = ytrain.SearchResult(move=1, policy=[0.25, 0.75, 0.0], value=0.5)
        >>> result.move, result.visits
        (1, None)
    """

    move: int
    policy: ArrayLike
    value: float
    visits: ArrayLike | None = None
    move_values: ArrayLike | None = None


# A search function takes the positions, a function that evaluates any positions, a random
# generator, and then its own options.
SearchFunction = Callable[..., Sequence[SearchResult]]


class FunctionSearch:
    """This class adapts a search function to the `Search` protocol.

    Each step calls the function once, and so chooses a move in every game.
    """

    has_cheap_moves = False

    def __init__(
        self,
        name: str,
        function: SearchFunction,
        options: Mapping[str, Any],
        evaluator: Evaluator,
        starts: Sequence[Position],
        rng: np.random.Generator,
    ) -> None:
        self._name, self._function, self._options = name, function, options
        self._evaluate = partial(evaluate_positions, evaluator)
        self._positions, self._rng = list(starts), rng
        self._next: dict[int, Position] = {}  # each game's position after its chosen move

    def begin_step(self) -> Callable[[], list[Searched]]:
        return self._step

    def play(self, game: int, move: int, cheap: bool = False) -> None:
        self._positions[game] = self._next[game]

    def restart(self, game: int, start: Position) -> None:
        self._positions[game] = start

    def _step(self) -> list[Searched]:
        with users_code(f"the search {self._name}"):
            results = self._function([*self._positions], self._evaluate, self._rng, **self._options)
            results = [] if results is None else list(results)
            if len(results) != len(self._positions):
                raise YtrainError(
                    f"it must return a SearchResult for each of its {len(self._positions)}"
                    f" positions, but returned {len(results)}"
                )
            return [self._accept(game, result) for game, result in enumerate(results)]

    def _accept(self, game: int, result: object) -> Searched:
        """Check one game's result, and give it a value of 1 if its move wins the game."""
        position = self._positions[game]
        try:
            searched = _checked(game, result, position.stones == EMPTY)
        except (YtrainError, TypeError, ValueError) as error:
            moves = " ".join(map(position.move_name, position.moves)) or "no moves"
            raise YtrainError(f"on {position.board.name} after {moves}, {error}") from None
        self._next[game] = position.play(searched.move)
        if self._next[game].winner is None:
            return searched
        return searched._replace(value=1.0, move_value=1.0, wins=True)


def _checked(game: int, result: object, empty: np.ndarray) -> Searched:
    if not isinstance(result, SearchResult):
        raise YtrainError(f"it returned a {type(result).__name__}, and not a ytrain.SearchResult")
    move, value = operator.index(result.move), float(result.value)
    if not (0 <= move < len(empty) and empty[move]):
        raise YtrainError(f"its move {move} is illegal, since that is not an empty cell")
    if not abs(value) <= 1 + _ROUNDING:
        raise YtrainError(f"its value must be from -1 to 1, not {value:g}")
    policy = _for_each_cell("policy", result.policy, empty)
    if not (policy.min() >= 0 and abs(policy.sum() - 1) <= _ROUNDING):
        raise YtrainError(
            f"its policy is not a distribution: its sum is {policy.sum():g},"
            f" and its least entry is {policy.min():g}"
        )
    if policy @ empty < 1 - 2 * _ROUNDING:
        raise YtrainError("its policy is not a distribution over the empty cells alone")
    visits, values = _checked_visits(result, empty)
    move_value = value
    if visits is not None and values is not None and visits[move] and np.isfinite(values[move]):
        move_value = float(values[move])
    return Searched(game, move, policy * empty, value, move_value, False, visits, values)


def _checked_visits(
    result: SearchResult, empty: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Return the checked visits and move values, filling in one if only the other is given."""
    if result.visits is None and result.move_values is None:
        return None, None
    values = np.full(len(empty), np.nan, np.float32)
    if result.move_values is not None:
        values = _for_each_cell("move_values", result.move_values, empty)
    visits = empty & np.isfinite(values)
    if result.visits is not None:
        visits = _for_each_cell("visits", result.visits, empty)
        if not np.array_equal(visits, visits.round().clip(0, MAX_VISITS) * empty):
            raise YtrainError(
                f"its visits must be whole numbers from 0 to {MAX_VISITS:,}, and 0 on taken cells"
            )
    if result.move_values is not None and not (np.abs(values[visits > 0]) <= 1 + _ROUNDING).all():
        raise YtrainError("its move_values must be from -1 to 1 wherever there are visits")
    return visits.astype(np.int32), values.clip(-1, 1)


def _for_each_cell(name: str, numbers: ArrayLike, empty: np.ndarray) -> np.ndarray:
    array = np.array(numbers, np.float32)
    if array.shape != empty.shape:
        raise YtrainError(
            f"its {name} must have a number for each of the {len(empty)} cells,"
            f" not the shape {array.shape}"
        )
    return array
