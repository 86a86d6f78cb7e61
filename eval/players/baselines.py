"""These baseline players need no network, and so stay the same from one release to the next."""

import time
from collections.abc import Sequence

import numpy as np

from ytrain.errors import YtrainError
from ytrain.eval.players.rave import MAX_SIMULATIONS, RaveSearch
from ytrain.rules import SWAP, Position

_PIE_CANDIDATES = 8
_CELLS_BETWEEN_CLOCK_CHECKS = 10_000  # about a quarter of a millisecond of rollouts


class OneAtATime:
    """This is the base class of players that gain nothing from seeing many games at once."""

    def choose(self, position: Position, seconds: float | None = None) -> int:
        raise NotImplementedError

    def choose_many(self, positions: Sequence[Position]) -> list[int]:
        return [self.choose(position) for position in positions]


class RandomPlayer(OneAtATime):
    """This player picks uniformly among the legal moves, the swap included."""

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)

    def choose(self, position: Position, seconds: float | None = None) -> int:
        moves = _legal(position).tolist() + [SWAP] * position.can_swap
        return moves[self._rng.integers(len(moves))]


class RolloutPlayer(OneAtATime):
    """This player uses Monte Carlo tree search with RAVE and random rollouts.

    It stops at `simulations` or after `seconds`, whichever comes first. It takes or blocks an
    immediate win without searching.
    """

    def __init__(
        self,
        simulations: int = MAX_SIMULATIONS,
        *,
        seconds: float | None = None,
        seed: int | None = None,
    ) -> None:
        self._simulations, self._seconds = simulations, seconds
        self._rng = np.random.default_rng(seed)

    def choose(self, position: Position, seconds: float | None = None) -> int:
        seconds = self._seconds if seconds is None else seconds
        legal = _legal(position)
        if position.opens_under_pie_rule:
            return self._fair_opening(position, legal, seconds)
        search = self._start(position)
        forced = search.winning_cell(position.to_move)
        if forced is None and not position.can_swap:
            forced = search.winning_cell(1 - position.to_move)
        if forced is not None:
            return forced
        _think(search, position, self._simulations, seconds)
        return SWAP if position.can_swap and search.win_rate < 0.5 else search.move

    def _start(self, position: Position) -> RaveSearch:
        return RaveSearch(position, int(self._rng.integers(2**63)), self._simulations)

    def _fair_opening(self, position: Position, legal: np.ndarray, seconds: float | None) -> int:
        """Search a few random first moves, and return the one that leaves the game most even.

        The simulations and the time for one move are divided among those searches.
        """
        cells = self._rng.permutation(legal)[:_PIE_CANDIDATES].tolist()
        share = None if seconds is None else seconds / len(cells)

        def unfairness(cell: int) -> float:
            after = position.play(cell)
            if after.winner is not None:
                return -1  # The opponent cannot swap after a winning move, so it is best.
            search = self._start(after)
            _think(search, after, max(1, self._simulations // len(cells)), share)
            return abs(search.win_rate - 0.5)

        return min(cells, key=unfairness)


def _legal(position: Position) -> np.ndarray:
    if position.winner is not None:
        raise YtrainError("there is no move to choose: the game is over")
    return position.legal


def _think(search: RaveSearch, position: Position, simulations: int, seconds: float | None) -> None:
    if seconds is None:
        search.run(simulations)
        return
    deadline = time.monotonic() + seconds
    step = _CELLS_BETWEEN_CLOCK_CHECKS // position.board.num_cells
    while search.simulations < simulations:
        search.run(min(step, simulations - search.simulations))
        if time.monotonic() >= deadline:
            break
