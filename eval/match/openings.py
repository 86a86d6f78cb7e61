"""Where each pair of games starts.

An opening depends on the board, the seed and the pair's number, and never on the players or on
any model. Stored ladders rely on that: a change to the openings must raise `VERSION`.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from ytrain.boards import Board, make_board
from ytrain.boards.families import is_seedless
from ytrain.errors import YtrainError
from ytrain.eval.players.rave import RaveSearch
from ytrain.rules import Position

Kind = Literal["balanced", "random", "none"]

VERSION = 1
_CANDIDATES = 8
_SIMULATIONS = 1000
_EVEN_ENOUGH = 0.02
_STONES = 3  # one stone gives too few fair openings: triangle:9 has a handful
_FEWEST_CELLS = 15  # on smaller boards three stones settle the game, so one is played


@dataclass(frozen=True)
class Openings:
    board: Board | str  # a name stands for a fresh Mudcrack board for each pair
    kind: Kind = "balanced"
    swap: bool = False
    seed: int = 0

    @classmethod
    def on(
        cls, board: Board | str, kind: Kind = "balanced", swap: bool = False, seed: int = 0
    ) -> "Openings":
        """A board file is read here and now, so workers need not have it."""
        if kind not in get_args(Kind):
            raise YtrainError(f"openings must be one of {', '.join(get_args(Kind))}, not {kind!r}")
        if not 0 <= seed < 2**63:
            raise YtrainError(f"seed must be from 0 to 2**63 - 1, not {seed}")
        if isinstance(board, str):
            made = make_board(board, np.random.default_rng(0))
            board = made.name.rpartition(":")[0] if is_seedless(board) else made
        return cls(board, kind, swap, seed)

    @property
    def board_name(self) -> str:
        return self.board if isinstance(self.board, str) else self.board.name

    def start(self, pair: int) -> Position:
        # NumPy promises a stable stream from a bit generator, but not from Generator's methods.
        bits = np.random.PCG64([self.seed, pair])
        board = self.board
        if isinstance(board, str):
            board = make_board(f"{board}:{bits.random_raw() % 10**9}")
        empty = Position.start(board, pie=self.swap)
        if self.kind == "none":
            return empty
        if self.kind == "random":
            return _scatter(empty, 1, bits)
        return _balanced(empty, bits)


def _scatter(position: Position, stones: int, bits: np.random.PCG64) -> Position:
    """Play random moves, stopping short of one that would end the game."""
    for _ in range(stones):
        legal = position.legal
        after = position.play(int(legal[bits.random_raw() % len(legal)]))
        if after.winner is not None:
            break
        position = after
    return position


def _balanced(empty: Position, bits: np.random.PCG64) -> Position:
    """The first random opening that the rollout search finds even, or else the most even."""
    stones = 1 if empty.pie or empty.board.num_cells < _FEWEST_CELLS else _STONES
    tried = []
    for _ in range(_CANDIDATES):
        position = _scatter(empty, stones, bits)
        search = RaveSearch(position, bits.random_raw(), _SIMULATIONS)
        search.run(_SIMULATIONS)
        lean = abs(search.win_rate - 0.5)
        if lean <= _EVEN_ENOUGH:
            return position
        tried.append((lean, position))
    return min(tried, key=lambda entry: entry[0])[1]
