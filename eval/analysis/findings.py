"""This module holds the result of reviewing a game, and decides which moves lost it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ytrain.eval.analysis import grades
from ytrain.eval.analysis.grades import DOUBT, MISTAKE, Grade, Phase
from ytrain.records import Record
from ytrain.rules import BLACK, COLOUR_NAMES, EMPTY, SWAP, Position

VERSION = 1  # the version of the JSON that `as_dict` returns

LOST = 0.2  # In a game that has no result, a player below this win rate counts as the loser.


@dataclass(frozen=True)
class Opinion:
    """An opinion is what Ginny's search found in one position."""

    position: Position
    black_win_rate: float
    line: tuple[int, ...]  # the chosen move and the play expected after it; empty after a win
    proven: bool

    def win_rate(self, colour: int) -> float:
        return self.black_win_rate if colour == BLACK else 1 - self.black_win_rate

    @property
    def line_names(self) -> list[str]:
        return [self.position.move_name(move) for move in self.line]


@dataclass(frozen=True)
class ReviewedMove:
    """This is one move of a game, with Ginny's opinions of the positions before and after it."""

    number: int
    colour: int
    name: str
    before: Opinion
    after: Opinion
    cost: float  # the win rate that the player gave up, compared with the best alternative
    comment: str  # the record's own comment on the move

    @property
    def win_rate(self) -> float:
        """Return the player's win rate after the move.

        The move "swap-sides" exchanges the players' colours, so the new colour's rate is used.
        """
        return self.after.win_rate(self.colour ^ (self.name == "swap-sides"))

    @property
    def is_best(self) -> bool:
        """Return whether the move is the one that Ginny recommends."""
        if self.name.startswith("swap"):
            return self.before.line[:1] == (SWAP,)
        return self.before.line_names[:1] == [self.name]

    @property
    def is_mistake(self) -> bool:
        return self.cost >= MISTAKE

    @property
    def grade(self) -> Grade:
        return grades.grade(self.cost, self.is_best)

    @property
    def score(self) -> float | None:
        return grades.score(self.before.win_rate(self.colour), self.cost)

    @property
    def phase(self) -> Phase:
        stones = self.before.position.stones
        return grades.phase(int((stones != EMPTY).sum()), len(stones))


@dataclass(frozen=True)
class Review:
    """A review holds Ginny's judgement of every move of one game.

    Attributes:
        record: The game that was reviewed.
        simulations: The number of simulations that each position was given.
        moves: The reviewed moves, each with `number`, `colour`, `name`, `win_rate`, `cost` and
            `grade`. The cost is the win rate that the move gave up, from 0 to 1.
        end: Ginny's opinion of the last position, with `black_win_rate`, `line` and `proven`.

    Example:
        >>> record = ytrain.parse_record("b2 a1 b1", ytrain.make_board("triangle:4"))
        >>> review = ytrain.review_game(record, simulations=8)
        >>> len(review.moves), review.as_dict()["to_move"]
        (3, 'white')
    """

    record: Record
    simulations: int
    moves: tuple[ReviewedMove, ...]
    end: Opinion

    @property
    def start(self) -> Opinion:
        return self.moves[0].before if self.moves else self.end

    @property
    def board_name(self) -> str:
        return Path(self.record.board.name).name

    def final_colour(self, move: ReviewedMove) -> int:
        """Return the colour that the move's player holds at the end of the game.

        A record gives the players' names and the result by their colours after any swap-sides.
        """
        swaps = [other.number for other in self.moves[:2] if other.name == "swap-sides"]
        return move.colour ^ (move.number <= max(swaps, default=0))

    def moves_of(self, colour: int | None) -> list[ReviewedMove]:
        """Return the moves of the player who ends the game with this colour."""
        return [move for move in self.moves if self.final_colour(move) == colour]

    def accuracy(self, colour: int) -> float | None:
        """Return the mean score of a player's moves, from 0 to 1, or None if none has a score."""
        return grades.accuracy(move.score for move in self.moves_of(colour))

    @property
    def loser(self) -> int | None:
        """Return the colour that lost.

        In a game that has no result, return the colour that is clearly losing, or None.
        """
        if self.record.winner is not None:
            return 1 - self.record.winner
        return next((colour for colour in (0, 1) if self.end.win_rate(colour) < LOST), None)

    @cached_property
    def losing_moves(self) -> tuple[ReviewedMove, ...]:
        """Return the moves that lost the game.

        These are the mistakes that the loser made after their last move that left them a win rate
        of 50% or better. If there are none, the result is their costliest move in that part of the
        game, provided that it cost at least `DOUBT`.
        """
        behind: list[ReviewedMove] = []
        for move in self.moves_of(self.loser):
            behind = [*behind, move] if move.win_rate < 0.5 else []
        bar = max(DOUBT, min(MISTAKE, max((move.cost for move in behind), default=0)))
        return tuple(move for move in behind if move.cost >= bar)

    def as_dict(self) -> dict[str, Any]:
        """Return the review as plain JSON values.

        Returns:
            A dict with the keys that docs/analysis.md lists for a game, except `model` and `out`.
        """
        record, end = self.record, self.end.position
        names = np.array(record.board.cell_names)
        return {
            "version": VERSION,
            "board": record.board.name,
            **{name: names[end.stones == c].tolist() for c, name in enumerate(COLOUR_NAMES)},
            "players": {"black": record.black, "white": record.white},
            "winner": None if record.winner is None else COLOUR_NAMES[record.winner],
            "ending": record.ending,
            "simulations": self.simulations,
            "to_move": COLOUR_NAMES[end.to_move] if end.winner is None else None,
            **_outlook(self.end),
            **_advice(self.end),
            "start_black_win_rate": round(self.start.black_win_rate, 4),
            "moves": [_move_dict(move) for move in self.moves],
            "mistakes": [move.number for move in self.moves if move.is_mistake],
            "losing_moves": [move.number for move in self.losing_moves],
            "accuracy": {name: rounded(self.accuracy(c)) for c, name in enumerate(COLOUR_NAMES)},
            "comment": record.comment,
        }


def rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 4)


def _outlook(opinion: Opinion) -> dict[str, Any]:
    return {"black_win_rate": round(opinion.black_win_rate, 4), "proven": opinion.proven}


def _advice(opinion: Opinion) -> dict[str, Any]:
    return {"best": next(iter(opinion.line_names), None), "line": opinion.line_names}


def _move_dict(move: ReviewedMove) -> dict[str, Any]:
    return {
        "number": move.number,
        "colour": COLOUR_NAMES[move.colour],
        "move": move.name,
        "win_rate": round(move.win_rate, 4),
        **_outlook(move.after),
        "cost": round(move.cost, 4),
        **_advice(move.before),
        "grade": move.grade,
        "phase": move.phase,
        "comment": move.comment,
    }
