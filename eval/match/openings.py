"""This module chooses the position from which each pair of games starts.

An opening depends on the board, the seed and the pair's number, and never on the players. Stored
ladders rely on that, so any change to the openings must raise `VERSION`.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from ytrain.boards import Board, make_board
from ytrain.boards.families import is_seedless
from ytrain.errors import YtrainError
from ytrain.eval.match.opening_files import read_openings
from ytrain.eval.players.rave import RaveSearch
from ytrain.network.devices import playing_on
from ytrain.rules import SWAP, Position
from ytrain.system.files import user_path

_KINDS = ("balanced", "random", "none")

if TYPE_CHECKING:
    from ytrain.model import Model

VERSION = 1
_CANDIDATES = 8
_SIMULATIONS = 1000
_EVEN_ENOUGH = 0.02
_STONES = 3  # One stone gives too few fair openings: triangle:9 has only a handful.
_JUDGE_CANDIDATES, _FINALISTS, _JUDGE_SIMULATIONS = 24, 3, 32
_FEWEST_CELLS = 15  # On smaller boards three stones settle the game, so only one is played.


@dataclass(frozen=True)
class Openings:
    """These are a match's or a ladder's openings. A pair's number picks its opening."""

    # A string names a kind of random board without a seed, such as "mudcrack:120". Each pair then
    # gets a fresh board of that kind.
    board: Board | str
    kind: str = "balanced"
    swap: bool = False
    seed: int = 0
    judge: "Model | None" = None  # the model that picks even openings, in place of rollouts
    listed: tuple[tuple[int, ...], ...] = ()  # the openings from a file, shuffled by the seed

    @classmethod
    def on(
        cls, board: Board | str, kind: str = "balanced", swap: bool = False, seed: int = 0
    ) -> "Openings":
        """Check the options, and return the openings that they describe.

        Any file that holds the board, a model or the openings is read now, so that Ray workers do
        not need a copy of the file.
        """
        if not 0 <= seed < 2**63:
            raise YtrainError(f"seed must be from 0 to 2**63 - 1, not {seed}")
        if isinstance(board, str):
            made = make_board(board, np.random.default_rng(0))
            board = made.name.rpartition(":")[0] if is_seedless(board) else made
        kind = str(kind)
        if kind.lower() in _KINDS:
            return cls(board, kind.lower(), swap, seed)
        if kind.lower().startswith("balanced:"):
            from ytrain.model import load_model

            return cls(board, kind, swap, seed, judge=load_model(kind.partition(":")[2]))
        if not user_path(kind).is_file():
            raise YtrainError(
                f"openings must be one of {', '.join(_KINDS)}, balanced:MODEL or a file, "
                f"not {kind!r}"
            )
        if isinstance(board, str):
            raise YtrainError(f"openings from a file need one board, such as {board}:7")
        listed = read_openings(kind, board)
        order = np.random.PCG64(seed).random_raw(len(listed)).argsort()
        return cls(board, kind, swap, seed, listed=tuple(listed[k] for k in order))

    @property
    def identity(self) -> str:
        """Return a key for the kind of openings, which hashes any file or model by its contents."""
        if self.listed:
            return f"file-{hashlib.sha256(repr(sorted(self.listed)).encode()).hexdigest()[:16]}"
        return f"model-{self.judge.digest[:16]}" if self.judge else self.kind

    @property
    def board_name(self) -> str:
        return self.board if isinstance(self.board, str) else self.board.name

    @property
    def cells(self) -> int:
        """Return the number of cells, which is the same on every board that a pair may get."""
        return (make_board(self.board) if isinstance(self.board, str) else self.board).num_cells

    def start(self, pair: int) -> Position:
        """Return the starting position of the pair with this number."""
        # NumPy promises a stable stream from a bit generator, but not from Generator's methods.
        bits = np.random.PCG64([self.seed, pair])
        board = self.board
        if isinstance(board, str):
            board = make_board(f"{board}:{bits.random_raw() % 10**9}")
        empty = Position.start(board, pie=self.swap)
        if self.listed:
            moves = self.listed[pair % len(self.listed)]
            return reduce(Position.play, moves, replace(empty, pie=self.swap or SWAP in moves))
        if self.judge:
            return _judged(empty, self.judge, bits)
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


def _candidate(empty: Position, bits: np.random.PCG64) -> Position:
    """Return a random opening, which has one stone under the pie rule or on a small board."""
    return _scatter(
        empty, 1 if empty.pie or empty.board.num_cells < _FEWEST_CELLS else _STONES, bits
    )


def _judged(empty: Position, model: "Model", bits: np.random.PCG64) -> Position:
    """Return the random opening that `model` finds most even.

    The network evaluates many candidates without a search, and then the few most even are searched
    to pick one.
    """
    from ytrain.players import Ginny

    # Judging in float32 on the CPU keeps the openings the same on any device.
    with playing_on("cpu"):
        judge = Ginny(model, _JUDGE_SIMULATIONS)
    tried = [_candidate(empty, bits) for _ in range(_JUDGE_CANDIDATES)]
    imbalances = [abs(rate - 0.5) for _, rate in judge.evaluate(tried)]
    finalists = [tried[k] for k in np.argsort(imbalances, kind="stable")[:_FINALISTS]]
    return finalists[
        np.argmin([abs(found.win_rate - 0.5) for found in judge.analyse_many(finalists)])
    ]


def _balanced(empty: Position, bits: np.random.PCG64) -> Position:
    """Return the first random opening that a rollout search finds even, or else the most even."""
    tried = []
    for _ in range(_CANDIDATES):
        position = _candidate(empty, bits)
        search = RaveSearch(position, bits.random_raw(), _SIMULATIONS)
        search.run(_SIMULATIONS)
        imbalance = abs(search.win_rate - 0.5)
        if imbalance <= _EVEN_ENOUGH:
            return position
        tried.append((imbalance, position))
    return min(tried, key=lambda entry: entry[0])[1]
