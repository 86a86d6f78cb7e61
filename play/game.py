"""One online game, as a value: seats, turns, the clock and the outcome.

Times are seconds of server time, which stands still while the server is down.
"""

import hashlib
import math
import secrets
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from ytrain.errors import YtrainError
from ytrain.play.game_boards import Described
from ytrain.play.messages import Control, Refusal
from ytrain.rules import BLACK, WHITE, Position


class Seat(NamedTuple):
    name: str
    key: str  # a hash, so that a copy of the database opens no seat


class Result(NamedTuple):
    winner: int | None  # None for an aborted game
    by: Literal["connection", "time", "resignation", "abort"]


def key_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@dataclass(frozen=True)
class OnlineGame:
    board: Described
    position: Position
    control: Control | None
    seats: tuple[Seat | None, ...]  # Black's and White's
    listed: bool  # offered in the lobby, rather than by its link alone
    address: str  # where it was started from, for the limit on open games
    # Not base64, as chat programs leave a last - or _ out of a link.
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    spent: tuple[float, ...] = (0.0, 0.0)  # by each colour up to `since`, less its increments
    since: float = 0.0
    outcome: Result | None = None
    rematch: int | None = None  # the colour that has asked for one
    sequel: str | None = None  # the rematch's id, once it is agreed
    abort: int | None = None  # the colour that has offered to, since the last move

    @property
    def waiting(self) -> bool:
        return None in self.seats

    @property
    def running(self) -> int | None:
        """Whose clock runs. Black's first stone and White's pie-rule decision are free."""
        free = not self.position.moves or self.position.can_swap
        return None if free or self.outcome or not self.control else self.position.to_move

    @property
    def deadline(self) -> float:
        """When the running clock reaches zero."""
        running = self.running
        return math.inf if running is None else self.since + self._left(running, self.since)

    def colour_of(self, key: str) -> int | None:
        return next((c for c, seat in enumerate(self.seats) if seat and seat.key == key), None)

    def seated(self, colour: int, seat: Seat) -> "OnlineGame":
        return replace(self, seats=_with(self.seats, colour, seat))

    def after_move(self, colour: int, ply: int, move: int, now: float) -> "OnlineGame":
        self._require_play()
        played = len(self.position.moves)
        if 0 <= ply < played:
            raise Refusal("wrong_ply", f"move {ply + 1} has already been played")
        if colour != self.position.to_move:
            raise Refusal("not_your_turn", "it is not your turn")
        if ply != played:
            raise Refusal("wrong_ply", f"the next move has ply {played}")
        try:
            position = self.position.play(move)
        except YtrainError as error:
            raise Refusal("illegal_move", str(error)) from None
        increment = self.control.increment if self.control and self.running is not None else 0.0
        outcome = None if position.winner is None else Result(position.winner, "connection")
        return replace(
            self._charged(now, increment), position=position, outcome=outcome, abort=None
        )

    def after_resignation(self, colour: int, now: float) -> "OnlineGame":
        self._require_play()
        return replace(self._charged(now), outcome=Result(1 - colour, "resignation"))

    def after_abort_request(self, colour: int, now: float) -> "OnlineGame":
        self._require_play()
        if self.abort != 1 - colour:
            return replace(self, abort=colour)
        return replace(self._charged(now), outcome=Result(None, "abort"), abort=None)

    def at(self, now: float) -> "OnlineGame":
        """This game, or its loss on time if the flag has fallen by now."""
        if now < self.deadline:
            return self
        # Somebody who never moved may never have known of the game.
        has_moved = len(self.position.moves) > 1
        outcome = Result(1 - self.position.to_move, "time") if has_moved else Result(None, "abort")
        return replace(self._charged(self.deadline), outcome=outcome)

    def view(self, now: float) -> dict[str, Any]:
        """What changes during a game, as anybody may see it."""
        left = [round(self._left(colour, now), 3) for colour in (BLACK, WHITE)]
        return {
            "game": self.id,
            "names": [seat and seat.name for seat in self.seats],
            "moves": self.position.moves,
            "clock": self.control and {"left": left, "running": self.running},
            "outcome": self.outcome and self.outcome._asdict(),
            "rematch": self.rematch,
            "sequel": self.sequel,
            "abort": None if self.outcome else self.abort,
        }

    def terms(self) -> dict[str, Any]:
        control = self.control and self.control.model_dump()
        return {"game": self.id, "control": control, "pie": self.position.pie}

    def _left(self, colour: int, now: float) -> float:
        allowed = self.control.minutes * 60 if self.control else 0.0
        return max(0.0, allowed - self._spent(colour, now))

    def _spent(self, colour: int, now: float) -> float:
        return self.spent[colour] + (now - self.since if colour == self.running else 0.0)

    def _charged(self, now: float, increment: float = 0.0) -> "OnlineGame":
        mover = self.position.to_move
        spent = _with(self.spent, mover, self._spent(mover, now) - increment)
        return replace(self, spent=spent, since=now)

    def _require_play(self) -> None:
        if self.waiting:
            raise Refusal("not_started", "the game starts when the other seat is taken")
        if self.outcome:
            raise Refusal("game_over", "the game is over")


def _with(pair: tuple[Any, ...], colour: int, value: Any) -> tuple[Any, ...]:
    return (value, pair[WHITE]) if colour == BLACK else (pair[BLACK], value)
