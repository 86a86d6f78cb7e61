"""This module keeps the live list of offered games, and sends it to the clients in the lobby."""

import asyncio
from typing import Any

from ytrain.play.client import Client
from ytrain.play.messages import encode
from ytrain.play.room import Room

_PUBLISH_DELAY = 0.1  # the seconds to wait, so that a rush of changes goes out as one list


class Lobby:
    def __init__(self) -> None:
        self.offers: dict[str, dict[str, Any]] = {}
        self._readers: set[Client] = set()
        self._due = False

    def enter(self, client: Client) -> None:
        self._readers.add(client)
        client.send(self._list())

    def leave(self, client: Client) -> None:
        self._readers.discard(client)

    def review(self, room: Room) -> None:
        """List or unlist a room's game after a change, and schedule an update for the readers.

        Clients whose game has begun stop receiving the list.
        """
        game, before = room.game, self.offers.get(room.game.id)
        if not game.waiting:
            self._readers -= room.colours.keys()
        if room.on_offer:
            self.offers[game.id] = game.terms() | {
                "name": next(seat.name for seat in game.seats if seat),
                "board": game.board if isinstance(game.board, str) else "file",
                "cells": game.position.board.num_cells,
                "colour": game.seats.index(None),
            }
        else:
            self.offers.pop(game.id, None)
        if self.offers.get(game.id) != before and not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(_PUBLISH_DELAY, self._publish)

    def _publish(self) -> None:
        self._due = False
        text = self._list()
        for reader in self._readers:
            reader.send(text)

    def _list(self) -> str:
        return encode("offers", offers=list(self.offers.values()))
