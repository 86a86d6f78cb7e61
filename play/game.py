"""This module defines one online game as an immutable value: its seats, moves, clock and outcome.

Times are in seconds of server time, which stands still while the server is down.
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
    # This is the hash of the player's secret token. The token itself is not stored, so someone who
    # copies the database cannot use it to take the seat.
    key: str


class Result(NamedTuple):
    winner: int | None  # the winner's colour, or None for an aborted game
    by: Literal["connection", "time", "resignation", "abort"]


def key_of(token: str) -> str:
    """Return the hash under which a player's secret token is stored."""
    return hashlib.sha256(token.encode()).hexdigest()


@dataclass(frozen=True)
class OnlineGame:
    """This is the state of an online game at one moment.

    Each `after_` method returns the state that follows an action, or raises `Refusal` if the action
    is not allowed.
    """

    board: Described
    position: Position
    control: Control | None
    seats: tuple[Seat | None, ...]  # Black's seat and then White's, with None for a free one
    listed: bool  # whether the game is offered in the lobby, rather than by its link alone
    address: str  # the IP address of the game's creator, for the limit on open games
    # The id is hexadecimal and not base64, because chat programs leave a final - or _ out of a
    # link.
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    # These are the seconds that each colour had used at the time `since`, less its increments.
    spent: tuple[float, ...] = (0.0, 0.0)
    since: float = 0.0
    outcome: Result | None = None
    rematch: int | None = None  # the colour that has asked for a rematch
    sequel: str | None = None  # the rematch's id, once it is agreed
    abort: int | None = None  # the colour that has offered to abort, since the last move

    @property
    def waiting(self) -> bool:
        return None in self.seats

    @property
    def running(self) -> int | None:
        """Return the colour whose clock is running, or None.

        Black's first stone and White's decision under the pie rule are not timed.
        """
        free = not self.position.moves or self.position.can_swap
        return None if free or self.outcome or not self.control else self.position.to_move

    @property
    def deadline(self) -> float:
        """Return the time at which the running clock reaches zero, or infinity if none runs."""
        running = self.running
        return math.inf if running is None else self.since + self._left(running, self.since)

    def colour_of(self, key: str) -> int | None:
        return next((c for c, seat in enumerate(self.seats) if seat and seat.key == key), None)

    def seated(self, colour: int, seat: Seat) -> "OnlineGame":
        return replace(self, seats=_with(self.seats, colour, seat))

    def after_move(self, colour: int, ply: int, move: int, now: float) -> "OnlineGame":
        """Return the game after a move. `ply` must be the number of moves already played."""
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
        """Record an offer to abort, or abort the game if the opponent has already offered."""
        self._require_play()
        if self.abort != 1 - colour:
            return replace(self, abort=colour)
        return replace(self._charged(now), outcome=Result(None, "abort"), abort=None)

    def at(self, now: float) -> "OnlineGame":
        """Return the game at the time `now`. If the running clock has run out, the game is over."""
        if now < self.deadline:
            return self
        # A player who has not moved may not know that the game has started. If that player's time
        # runs out, the game is aborted and not lost.
        has_moved = len(self.position.moves) > 1
        outcome = Result(1 - self.position.to_move, "time") if has_moved else Result(None, "abort")
        return replace(self._charged(self.deadline), outcome=outcome)

    def view(self, now: float) -> dict[str, Any]:
        """Return the public state that changes during a game, for the `state` message."""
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
        """Return the game's id, time control and pie rule, which never change."""
        control = self.control and self.control.model_dump()
        return {"game": self.id, "control": control, "pie": self.position.pie}

    def _left(self, colour: int, now: float) -> float:
        allowed = self.control.minutes * 60 if self.control else 0.0
        return max(0.0, allowed - self._spent(colour, now))

    def _spent(self, colour: int, now: float) -> float:
        return self.spent[colour] + (now - self.since if colour == self.running else 0.0)

    def _charged(self, now: float, increment: float = 0.0) -> "OnlineGame":
        """Return the game with the mover's thinking until `now`, less `increment`, in `spent`."""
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
