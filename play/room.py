"""This module keeps a live game together with the clients that are playing or watching it."""

import asyncio
import contextlib
from typing import Any

from ytrain.play.client import Client
from ytrain.play.game import OnlineGame
from ytrain.play.messages import Refusal, encode
from ytrain.play.store import Store
from ytrain.rules import BLACK, WHITE


class Room:
    """A room stores each change to its game, tells its clients, and watches the running clock."""

    def __init__(self, game: OnlineGame, store: Store) -> None:
        self.game = game
        self.colours: dict[Client, int | None] = {}  # each client's colour, or None for a watcher
        self._store = store
        self._alarm: asyncio.TimerHandle | None = None

    @property
    def watchers(self) -> int:
        return sum(colour is None for colour in self.colours.values())

    @property
    def on_offer(self) -> bool:
        return self.game.listed and self.game.waiting and bool(self.colours)

    def introduction(self, colour: int | None) -> dict[str, Any]:
        """Return the fields of the `joined` message, for the client that plays `colour`."""
        game = self.game
        return game.terms() | {"board": game.board, "listed": game.listed, "colour": colour}

    def state(self) -> dict[str, Any]:
        """Return the fields of the `state` message."""
        present = [colour in self.colours.values() for colour in (BLACK, WHITE)]
        others = {"present": present, "watchers": self.watchers}
        return self.game.view(self._store.now()) | others | {"held": round(self._store.held(), 3)}

    def admit(self, client: Client, colour: int | None) -> None:
        self.colours[client] = colour
        client.send(encode("joined", **self.introduction(colour)))
        self.publish()

    def release(self, client: Client) -> None:
        del self.colours[client]
        self.publish()

    def commit(self, game: OnlineGame, *others: OnlineGame) -> None:
        """Store a new state of the game, along with any `others`, and only then adopt it.

        If storing fails, the room keeps the old state, so nobody hears of a change that was lost.
        """
        self._store.save(game, *others)
        self.game = game

    def publish(self) -> None:
        """Send everyone the whole state, and set the alarm for the running clock."""
        text = encode("state", **self.state())
        for client in self.colours:
            client.send(text)
        self._set_alarm()

    def check_flag(self, now: float) -> None:
        """End the game, and tell everyone, if the running clock has run out by `now`."""
        if (game := self.game.at(now)) is not self.game:
            self.game = game
            # A failed save is harmless, since the stored clock also shows that time has run out.
            with contextlib.suppress(Refusal):
                self._store.save(game)
            self.publish()

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if self.colours and self.game.running is not None:
            wait = self.game.deadline - self._store.now() + self._store.held()
            self._alarm = asyncio.get_running_loop().call_later(wait, self._on_alarm)

    def _on_alarm(self) -> None:
        self.check_flag(self._store.now())
        self._set_alarm()  # A timer may fire a moment early, so it is set again.
