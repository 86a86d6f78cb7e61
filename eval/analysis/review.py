"""This module reviews games: it searches every position, and works out what each move cost."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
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

_GAMES_TOGETHER = 8
_POSITIONS_TOGETHER = 128
# Each simulation adds a node to a search tree, and the node stores a prior for every cell. This is
# the most priors that the trees of one batch may hold in all, and that many take 128 MB.
_TREE_CELLS = 2**25


class ShownReview(Review):
    """This review prints as a table of its moves, and a notebook shows it as a graph."""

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
    """Search every position of a game and grade its moves, as `ytrain analyse` does.

    Args:
        record: The game, as a `Record`, the path of a record's file, or a hexworld or trmph link.
        model: A `Model`, or a name or path that `load_model` takes.
        simulations: The number of simulations for each position. 0 uses the network alone.
        swap: Whether the pie rule held, for a record that does not show it. None follows the
            record.
        seed: The seed of Ginny's random choice of a first move under the pie rule. She chooses
            among the moves that leave the game about even.
        on_move: A function that is called as the search goes on, with the number of moves done.

    Returns:
        A `Review`, which has `moves`, `losing_moves`, `accuracy(colour)` and `as_dict()`. It prints
            as a table, and a notebook shows it as a graph of the win rate.

    Raises:
        YtrainError: If the record or the model cannot be read, or if `simulations` or `seed` is out
            of range.

    Example:
        >>> record = ytrain.parse_record("b2 a1 b1", ytrain.make_board("triangle:4"))
        >>> review = ytrain.review_game(record, simulations=8)
        >>> [move.name for move in review.moves]
        ['b2', 'a1', 'b1']
    """
    record = record if isinstance(record, Record) else read_record(record)
    return next(Reviewer(model, simulations, swap, seed, on_move).review([record]))


class Reviewer:
    """A reviewer searches a few games at a time, and keeps no searches from earlier games."""

    def __init__(
        self,
        model: Model | str | Path,
        simulations: int,
        swap: bool | None,
        seed: int | None,
        on_move: Callable[[int], None] | None,
    ) -> None:
        self._ginny = Ginny(model, simulations, seed=seed)
        self._swap, self._seed, self._on_move = swap, seed, on_move
        self._found: dict[Position, Analysis] = {}
        self._moves_done = 0

    def review(self, records: Iterable[Record]) -> Iterator[Review]:
        """Yield a review of each record, in order.

        Every position of a game is searched first. Then, for each move that lowered its player's
        win rate, the position after the best alternative (the move's rival) is searched too.
        Comparing the two positions gives the move's cost.
        """
        records = iter(records)
        while games := list(itertools.islice(records, _GAMES_TOGETHER)):
            self._search_games(games)
            moves = [list(itertools.starmap(self._unjudged, enumerate(g.moves, 1))) for g in games]
            rivals = {m.before.position: self._rival(m) for m in itertools.chain(*moves)}
            self._search_afresh([position for position in rivals.values() if position])
            for record, game in zip(games, moves, strict=True):
                judged = tuple(self._judged(move, rivals[move.before.position]) for move in game)
                end = self._opinion(record.position)
                yield ShownReview(record, self._ginny.simulations, judged, end)
            self._found.clear()

    def _search_games(self, games: list[Record]) -> None:
        lines = list(map(self._positions, games))
        if players_device() == "gpu":
            self._search_afresh(list(itertools.chain(*lines)))
            self._report_progress(sum(len(game.moves) for game in games))
            return
        # A CPU gains more from reusing each game's tree for its next move than from large batches.
        width = self._trees_at_once(*(game.position for game in games))
        for first in range(0, len(games), width):
            left = sum(len(game.moves) for game in games[first : first + width])
            self._ginny.analyse_many([])
            for step in itertools.zip_longest(*lines[first : first + width]):
                self._search(positions := [position for position in step if position])
                left -= self._report_progress(min(len(positions), left))
            self._report_progress(left)

    def _positions(self, record: Record) -> list[Position]:
        """Return the distinct undecided positions of a game, in order."""
        moments = (position for move in record.moves for position in (move.before, move.after))
        return [p for p in dict.fromkeys([*moments, record.position]) if p.winner is None]

    def _search_afresh(self, positions: list[Position]) -> None:
        """Search the undecided positions in batches, without reusing any earlier tree."""
        width = self._trees_at_once(*positions)
        for first in range(0, len(positions), width):
            self._ginny.analyse_many([])  # Searching no positions drops the old trees.
            self._search([p for p in positions[first : first + width] if p.winner is None])

    def _search(self, positions: Sequence[Position]) -> None:
        ruled = {position: self._with_pie(position) for position in positions}
        for position in positions:
            if ruled[position].opens_under_pie_rule:
                # A first move under the pie rule is chosen at random. A freshly seeded player makes
                # that choice independent of the games that came before.
                opener = Ginny(self._ginny.model, self._ginny.simulations, seed=self._seed)
                self._found[position] = opener.analyse(ruled.pop(position))
        self._found.update(zip(ruled, self._ginny.analyse_many([*ruled.values()]), strict=True))

    def _trees_at_once(self, *positions: Position) -> int:
        """Return how many positions of this size may be searched together."""
        cells = max((position.board.num_cells for position in positions), default=1)
        return max(
            1, min(_POSITIONS_TOGETHER, _TREE_CELLS // cells // (self._ginny.simulations + 1))
        )

    def _report_progress(self, moves: int) -> int:
        """Count `moves` more moves as done, tell `on_move` the total, and return `moves`."""
        self._moves_done += moves
        if moves and self._on_move:
            self._on_move(self._moves_done)
        return moves

    def _opinion(self, position: Position) -> Opinion:
        if position.winner is not None:
            return Opinion(position, float(position.winner == BLACK), (), proven=True)
        found = self._found[position]
        rate = found.win_rate if position.to_move == BLACK else 1 - found.win_rate
        return Opinion(position, rate, found.line, found.proven)

    def _unjudged(self, number: int, move: Move) -> ReviewedMove:
        before, after = self._opinion(move.before), self._opinion(move.after)
        return ReviewedMove(number, move.colour, move.name, before, after, 0.0, move.comment)

    def _rival(self, move: ReviewedMove) -> Position | None:
        """Return the position after the best alternative to a move that lowered the win rate.

        The alternative is Ginny's choice or, if that was played, her second choice. The result is
        None if the fall was less than `DOUBT`, or if there was no other move.
        """
        if move.before.win_rate(move.colour) - move.win_rate < DOUBT:
            return None
        position, found = (self._with_pie(move.before.position), self._found[move.before.position])
        if not move.is_best:
            return position.play(found.move)
        others = position.legal[position.legal != found.move]
        if len(others) == 0:
            return None
        return position.play(others[np.lexsort((found.policy[others], found.visits[others]))[-1]])

    def _judged(self, move: ReviewedMove, rival: Position | None) -> ReviewedMove:
        """Return the move with its cost, and with the rival's line if the rival does better.

        The search after a move sees one move further than the search before it, so the win rate can
        fall even after the best move. The cost is therefore the amount by which the rival's win
        rate exceeds the move's, when the positions after both are searched.
        """
        if rival is None:
            return move
        instead = self._opinion(rival)
        best = instead.win_rate(move.colour)
        if self._swap is None and move.number == 1 and (rival.stones != EMPTY).sum() == 1:
            # A record need not show that White declined a swap. Under the pie rule the best first
            # move leaves the game even, so only what falls short of that is a certain cost.
            best = min(best, 0.5)
        if (cost := best - move.win_rate) <= 0:
            return move
        line = (rival.moves[-1], *instead.line)
        return replace(move, before=replace(move.before, line=line), cost=cost)

    def _with_pie(self, position: Position) -> Position:
        """Apply the user's `swap` setting, which affects only a game's first two turns."""
        stones = int((position.stones != EMPTY).sum())
        opening = stones == len(position.moves) == position.to_move
        return replace(position, pie=self._swap) if opening and self._swap is not None else position
