"""This module proves who wins a position with perfect play, and by which moves."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from ytrain.batch import pack
from ytrain.boards import Board
from ytrain.compiled import clock
from ytrain.errors import YtrainError, require_range
from ytrain.model import Model, load_model
from ytrain.network.backends import make_evaluator
from ytrain.network.evaluator import evaluate
from ytrain.rules import Position
from ytrain.search.solver.prover import Prover
from ytrain.system.process import usable_cores

Moves = Literal["one", "all"]
MEMORY = 2048  # the default memory limit, in megabytes
MAX_MEMORY, MAX_THREADS = 65_536, 256
# A solve may run this long past its time limit, in order to read its results from the table of
# positions: a winning line, or the moves that are already proven to lose.
_GRACE_SECONDS = 0.5


@dataclass(frozen=True)
class Solution:
    """A solution holds what `solve` proved. Each legal move is in one of its three lists.

    Attributes:
        winner: `BLACK` or `WHITE`, or None if the time ran out first.
        line: A game from the position in which each of the winner's moves keeps the win. It stops
            short if the time runs out.
        winning_moves: The indices of the cells that are proven to win for the player about to move.
        losing_moves: The cells that are proven to lose.
        unproven_moves: The other legal cells.
        nodes: The number of positions that the search examined.
        seconds: The time that the search took.

    Example:
        >>> start = ytrain.Position.start(ytrain.make_board("triangle:3"))
        >>> solution = ytrain.solve(start, moves="all", threads=1)
        >>> solution.winning_moves, solution.losing_moves, solution.unproven_moves
        ((1, 3, 4), (0, 2, 5), ())
    """

    winner: int | None
    line: tuple[int, ...]
    winning_moves: tuple[int, ...]
    losing_moves: tuple[int, ...]
    unproven_moves: tuple[int, ...]
    nodes: int
    seconds: float


def solve(
    position: Position,
    *,
    moves: Moves = "one",
    seconds: float | None = None,
    model: Model | str | Path = "ginny",
    threads: int | None = None,
    memory: int = MEMORY,
) -> Solution:
    """Prove who wins a position with perfect play. The proof ignores the pie rule's swap.

    Args:
        position: The position to solve.
        moves: "one" stops at the first winning move, and "all" goes on to decide every move.
        seconds: The time limit, or None for no limit.
        model: A model, or a name for `load_model`. It only orders the search, so it affects the
            time that a proof takes and never who wins.
        threads: The number of threads. The default is one for each usable core.
        memory: The limit on the table of positions, in megabytes.

    Returns:
        A `Solution`, whose `winner` is None if the time ran out.

    Raises:
        YtrainError: If an option is out of range, or the model cannot be loaded.

    Example:
        >>> start = ytrain.Position.start(ytrain.make_board("triangle:3"))
        >>> ytrain.solve(start, threads=1).winner == ytrain.BLACK
        True
    """
    return Solver(position.board, model, threads, memory).solve(position, moves, seconds)


class Solver:
    """A solver proves positions on one board, and reuses its proofs from one to the next."""

    def __init__(
        self,
        board: Board,
        model: Model | str | Path = "ginny",
        threads: int | None = None,
        memory: int = MEMORY,
    ) -> None:
        threads = usable_cores() if threads is None else threads
        require_range("threads", threads, 1, MAX_THREADS)
        require_range("memory", memory, 1, MAX_MEMORY)
        model = model if isinstance(model, Model) else load_model(model)
        make = partial(make_evaluator, model.architecture, model.weights, precision="auto")
        self.prover, self._evaluator = Prover(board, make, threads, memory << 20), make()
        # This is called a few times a second with the number of moves decided so far. Returning
        # False ends the search.
        self.watch: Callable[[int], bool] = lambda decided: True
        self._deadline, self._decided = math.inf, 0

    def solve(self, position: Position, moves: Moves, seconds: float | None) -> Solution:
        """Solve a position on this board. The arguments are those of the function `solve`."""
        if moves not in ("one", "all"):
            raise YtrainError(f"moves must be one or all, not {moves!r}")
        if not (seconds is None or seconds >= 0):
            raise YtrainError("seconds must not be negative")
        if position.winner is not None:
            return Solution(position.winner, (), (), (), (), 0, 0.0)
        began, nodes, legal = clock(), self.prover.nodes, position.legal.tolist()
        self._deadline, self._decided = began + (math.inf if seconds is None else seconds), 0
        proof = self.prover.prove(position, math.inf, self._should_continue)
        winner, wins = proof and proof.winner, dict[int, bool]()
        if winner == position.to_move and moves == "all":
            self._decide(position, legal, wins, math.inf, until_a_win=False)
        self._deadline = max(self._deadline, clock() + _GRACE_SECONDS)
        line = self._line(position) if proof else ()
        if winner is None:
            self._decide(position, legal, wins, 1, until_a_win=True)
            line = tuple(move for move in wins if wins[move])
            winner = position.to_move if line else None
        if winner == position.to_move:
            wins |= dict.fromkeys(line[:1], True)
        elif winner is not None or len(wins) == len(legal):
            winner, wins = 1 - position.to_move, dict.fromkeys(legal, False)
        won, lost, unproven = (
            tuple(move for move in legal if wins.get(move) is kind) for kind in (True, False, None)
        )
        spent = self.prover.nodes - nodes, clock() - began
        return Solution(winner, line, won, lost, unproven, *spent)

    def decide_moves(self, position: Position, seconds: float) -> dict[int, bool]:
        """Return whether each move wins, for the moves that can be proven in `seconds`.

        The easiest moves are proven first.
        """
        self._deadline, wins = clock() + seconds, dict[int, bool]()
        self._decide(position, position.legal.tolist(), wins, math.inf, until_a_win=False)
        return wins

    def _should_continue(self) -> bool:
        return self.watch(self._decided) and clock() < self._deadline

    def _decide(
        self,
        position: Position,
        moves: list[int],
        wins: dict[int, bool],
        most_nodes: float,
        until_a_win: bool,
    ) -> None:
        """Try to prove each of `moves`, and record in `wins` whether it wins.

        The search passes over the moves repeatedly, so that a hard one does not hold up the others.
        The first pass only reads the table. Later passes give each move 1, 8, 64 and so on new
        nodes, up to `most_nodes`. With `until_a_win`, the first winning move ends the search.
        """
        moves, nodes = self._likeliest_first(position, moves), 0
        while nodes <= most_nodes and any(move not in wins for move in moves):
            for move in moves:
                if move in wins:
                    continue
                if nodes and not self._should_continue():
                    return
                after = position.play(move)
                if after.winner is not None:
                    wins[move] = True
                elif proof := self.prover.prove(after, nodes, self._should_continue):
                    wins[move] = proof.winner == position.to_move
                    # A proof's carrier is the set of empty cells that it relies on. If this move
                    # loses, every move outside the carrier loses in the same way.
                    if not wins[move]:
                        wins |= dict.fromkeys(set(moves) - set(proof.carrier), False)
                if until_a_win and wins.get(move):
                    return
                self._decided = self._decided if until_a_win else len(wins)
            nodes = max(1, 8 * nodes)

    def _line(self, position: Position) -> tuple[int, ...]:
        """Return moves in which the winner keeps the win, until the game ends or time runs out."""
        before = len(position.moves)
        while position.winner is None:
            if not (proof := self.prover.prove(position, math.inf, self._should_continue)):
                break
            wins = dict[int, bool]()
            if proof.winner == position.to_move:
                self._decide(position, proof.carrier, wins, math.inf, until_a_win=True)
                moves = [move for move in wins if wins[move]]
            else:
                # The loser prefers a move that the table has already proven to lose, because the
                # line can then continue without a new search.
                moves = self._likeliest_first(position, proof.carrier)
                moves.sort(key=lambda move: not self.prover.known(position.play(move)))
            if not moves or clock() > self._deadline:
                return (*position.moves[before:], *moves[:1])
            position = position.play(moves[0])
        return position.moves[before:]

    def _likeliest_first(self, position: Position, moves: Iterable[int]) -> list[int]:
        logits, _, _ = evaluate(self._evaluator, pack([position]))
        return sorted(moves, key=lambda move: -logits[move])
