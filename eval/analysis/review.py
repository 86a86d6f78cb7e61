"""Review a game: what Ginny thinks of every position, and what each move cost."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ytrain.eval.analysis.findings import Opinion, Review, ReviewedMove
from ytrain.eval.analysis.grades import DOUBT
from ytrain.eval.analysis.graph import graph_svg
from ytrain.eval.analysis.text import review_text
from ytrain.model import Model
from ytrain.network.devices import players_device
from ytrain.players import Analysis, Ginny
from ytrain.records import Move, Record, read_record
from ytrain.rules import BLACK, EMPTY, Position

_TOGETHER = 128  # positions


class ShownReview(Review):
    """Printed, it is a table of the moves. A notebook shows its graph."""

    __repr__ = review_text

    def _repr_svg_(self) -> str:
        return graph_svg(self)


def review_game(
    record: Record | str | Path,
    model: Model | str | Path = "ginny",
    simulations: int = 256,
    *,
    swap: bool | None = None,
    seed: int | None = 0,
    on_move: Callable[[int], None] | None = None,
) -> Review:
    """Search every position of a record, or of a file or link that holds one.

    `swap` says whether the pie rule held, for a record that does not show it.
    `on_move` is told how many moves are done.
    """
    record = record if isinstance(record, Record) else read_record(record)
    reviewer = _Reviewer(Ginny(model, simulations, seed=seed), swap, {})
    if players_device() == "gpu":  # a CPU gains more by keeping each tree for the next move
        reviewer.search_together([*(move.before for move in record.moves), record.position])
    moves = []
    for number, move in enumerate(record.moves, 1):
        moves.append(reviewer.judge(number, move))
        if on_move:
            on_move(number)
    return ShownReview(record, simulations, tuple(moves), reviewer.opinion(record.position))


@dataclass(frozen=True)
class _Reviewer:
    ginny: Ginny
    swap: bool | None
    searched: dict[Position, Analysis]

    def search_together(self, positions: list[Position]) -> None:
        undecided = [position for position in positions if position.winner is None]
        for first in range(0, len(undecided), _TOGETHER):
            some = undecided[first : first + _TOGETHER]
            found = self.ginny.analyse_many(list(map(self._ruled, some)))
            self.searched.update(zip(some, found, strict=True))

    def opinion(self, position: Position) -> Opinion:
        if position.winner is not None:
            return Opinion(position, float(position.winner == BLACK), (), proven=True)
        if position not in self.searched:
            self.searched[position] = self.ginny.analyse(self._ruled(position))
        found = self.searched[position]
        rate = found.win_rate if position.to_move == BLACK else 1 - found.win_rate
        return Opinion(position, rate, found.line, found.proven)

    def judge(self, number: int, move: Move) -> ReviewedMove:
        """A fall in the win rate may only mean that the search has seen one move further.

        So a move is blamed only as far as its best rival does better under the same search.
        """
        before, after = self.opinion(move.before), self.opinion(move.after)
        plain = ReviewedMove(number, move.colour, move.name, before, after, cost=0.0)
        if before.win_rate(move.colour) - plain.win_rate < DOUBT:
            return plain
        if (rival := self._rival(plain)) is None:
            return plain
        instead = self.opinion(self._ruled(move.before).play(rival))
        if (cost := instead.win_rate(move.colour) - plain.win_rate) <= 0:
            return plain
        return replace(plain, before=replace(before, line=(rival, *instead.line)), cost=cost)

    def _rival(self, move: ReviewedMove) -> int | None:
        """Ginny's choice or, if that is what was played, her second."""
        position = move.before.position
        found = self.searched[position]
        if not move.is_best:
            return found.move
        others = position.legal[position.legal != found.move]
        if len(others) == 0:
            return None
        return int(others[np.lexsort((found.policy[others], found.visits[others]))[-1]])

    def _ruled(self, position: Position) -> Position:
        """With the user's word on the pie rule, which concerns only a game's first two turns."""
        stones = int((position.stones != EMPTY).sum())
        opening = stones == len(position.moves) == position.to_move
        return replace(position, pie=self.swap) if opening and self.swap is not None else position
