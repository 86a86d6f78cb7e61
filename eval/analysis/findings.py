"""The review of a game, and which of its moves were to blame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ytrain.eval.analysis.grades import DOUBT, MISTAKE
from ytrain.records import Record
from ytrain.rules import BLACK, COLOUR_NAMES, SWAP, Position

VERSION = 1  # of `as_dict`

LOST = 0.2  # below this win rate, a player counts as the loser of a game that has no result


@dataclass(frozen=True)
class Opinion:
    """What Ginny thinks of one position."""

    position: Position
    black_win_rate: float
    line: tuple[int, ...]  # her choice, then the play that she expects; empty once the game is won
    proven: bool

    def win_rate(self, colour: int) -> float:
        return self.black_win_rate if colour == BLACK else 1 - self.black_win_rate

    @property
    def line_names(self) -> list[str]:
        return [self.position.move_name(move) for move in self.line]


@dataclass(frozen=True)
class ReviewedMove:
    number: int
    colour: int
    name: str
    before: Opinion
    after: Opinion
    cost: float  # the win rate that its player gave up

    @property
    def win_rate(self) -> float:
        """Of its player, who after swap-sides holds the other colour."""
        return self.after.win_rate(self.colour ^ (self.name == "swap-sides"))

    @property
    def is_best(self) -> bool:
        if self.name.startswith("swap"):
            return self.before.line[:1] == (SWAP,)
        return self.before.line_names[:1] == [self.name]

    @property
    def is_mistake(self) -> bool:
        return self.cost >= MISTAKE


@dataclass(frozen=True)
class Review:
    record: Record
    simulations: int
    moves: tuple[ReviewedMove, ...]
    end: Opinion

    @property
    def start(self) -> Opinion:
        return self.moves[0].before if self.moves else self.end

    @property
    def loser(self) -> int | None:
        if self.record.winner is not None:
            return 1 - self.record.winner
        return next((colour for colour in (0, 1) if self.end.win_rate(colour) < LOST), None)

    @cached_property
    def losing_moves(self) -> tuple[ReviewedMove, ...]:
        """The loser's mistakes since they last led; failing those, their costliest move since."""
        swapped = max((move.number for move in self.moves if move.name == "swap-sides"), default=0)
        behind: list[ReviewedMove] = []
        for move in self.moves:
            if move.colour ^ (move.number <= swapped) == self.loser:
                behind = [*behind, move] if move.win_rate < 0.5 else []
        bar = max(DOUBT, min(MISTAKE, max((move.cost for move in behind), default=0)))
        return tuple(move for move in behind if move.cost >= bar)

    def as_dict(self) -> dict[str, Any]:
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
        }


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
    }
