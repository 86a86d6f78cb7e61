"""This module runs all the online games, and decides who may start one, join it and act in it.

All of it runs on one event loop, and nothing awaits between checking a game and changing it. That
is why two people cannot take one seat.
"""

import asyncio
import contextlib
from dataclasses import replace

import numpy as np

from ytrain.play import limits
from ytrain.play.addresses import is_loopback
from ytrain.play.client import Client
from ytrain.play.game import OnlineGame, Seat, key_of
from ytrain.play.game_boards import settle, unseeded
from ytrain.play.lobby import Lobby
from ytrain.play.messages import Create, Join, Look, Message, Move, Refusal, clean_name, encode
from ytrain.play.room import Room
from ytrain.play.store import Store, restore
from ytrain.rules import COLOUR_NAMES, Position

_BOARD_COST = 10  # Making a board counts as this many messages towards the rate limit.


class GameServer:
    """The game server routes each client's messages to the lobby or to the room of its game."""

    def __init__(self, store: Store, seed: int | None = None) -> None:
        self._store = store
        self._rng = np.random.default_rng(seed)
        self._lobby = Lobby()
        # A room holds a game in memory, and exists only while a client is playing or watching that
        # game. Other games exist only in the store.
        self._rooms: dict[str, Room] = {}
        self._places: dict[Client, Room] = {}
        self._loading = asyncio.Lock()
        self._building = asyncio.Lock()

    async def handle(self, client: Client, message: Message) -> None:
        """Act on a client's message, or raise `Refusal` with the reason why not."""
        if isinstance(message, Create):
            await self._create(client, message)
        elif isinstance(message, Join):
            await self._join(client, message)
        elif isinstance(message, Look):
            await self._look(client, message)
        elif message.type == "ping":
            client.send(encode("pong"))
        elif message.type == "lobby":
            self._drop_rematch(client)
            self.leave(client)
            self._lobby.enter(client)
        else:
            await self._act(client, message)

    def leave(self, client: Client) -> None:
        self._lobby.leave(client)
        self._leave_room(client)

    def expire(self) -> None:
        """Delete the games that have expired, and tell the clients in their rooms."""
        for game_id in self._store.expire():
            if room := self._rooms.get(game_id):
                self._close(room, "the game has expired")

    async def _create(self, client: Client, message: Create) -> None:
        seat = Seat(clean_name(message.name), key_of(message.token))
        client.spend(_BOARD_COST)
        async with self._building:
            described, board = await asyncio.to_thread(settle, message.board, self._rng)
        self._require_space(client)
        if message.listed and len(self._lobby.offers) >= limits.OFFERS:
            raise Refusal("full", f"the lobby is at its limit of {limits.OFFERS} offers")
        start = Position.start(board, pie=message.pie)
        game = OnlineGame(
            described, start, message.control, (None, None), message.listed, client.address
        )
        drawn = message.colour == "random"
        colour = int(self._rng.integers(2)) if drawn else COLOUR_NAMES.index(message.colour)
        room = Room(game, self._store)
        room.commit(game.seated(colour, seat))
        self._enter(client, room, colour)

    async def _join(self, client: Client, message: Join) -> None:
        """Return a client to its own seat, or else give it the free seat, or else let it watch."""
        seat = Seat(clean_name(message.name), key_of(message.token))
        if (room := await self._find(client, message.game)) is None:
            raise Refusal("no_game", "there is no such game: it was withdrawn, or has expired")
        game, colour = room.game, room.game.colour_of(seat.key)
        if colour is not None and "name" not in message.model_fields_set:
            seat = game.seats[colour] or seat
        if colour is None and game.waiting:
            if game.listed and not room.on_offer:
                raise Refusal("no_game", "that offer has gone")
            colour = game.seats.index(None)
        if colour is None and room.watchers >= limits.WATCHERS:
            raise Refusal("full", f"this game is at its limit of {limits.WATCHERS} watchers")
        # A game that is waiting for an opponent is saved even if nothing has changed. An offer
        # expires soon after its creator leaves, and saving it on their return postpones that.
        if colour is not None and not game.outcome and (game.waiting or game.seats[colour] != seat):
            room.commit(game.seated(colour, seat))
        self._enter(client, room, colour)
        if colour is None:
            raise Refusal("seat_taken", "both seats are taken, so you are watching")

    async def _look(self, client: Client, message: Look) -> None:
        """Tell a client how a game stands, and which seat its token holds there."""
        found = None
        if room := await self._find(client, message.game):
            colour = room.game.colour_of(key_of(message.token))
            found = {"joined": room.introduction(colour), "state": room.state()}
        client.send(encode("seen", game=message.game, found=found))

    async def _find(self, client: Client, game_id: str) -> Room | None:
        """Return a game's room, with any loss on time declared, or None for an unknown game."""
        room = self._rooms.get(game_id) or await self._load(client, game_id)
        if room:
            room.check_flag(self._store.now())
        return room

    async def _load(self, client: Client, game_id: str) -> Room | None:
        client.spend(_BOARD_COST)
        async with self._loading:  # Without the lock, two clients could each get a separate room.
            if room := self._rooms.get(game_id):
                return room
            if (row := self._store.load(game_id)) is None:
                return None
            return Room(await asyncio.to_thread(restore, *row), self._store)

    async def _act(self, client: Client, message: Message) -> None:
        room = self._places.get(client)
        if room is None:
            raise Refusal("no_seat", "join a game first")
        colour = room.colours[client]
        if colour is None:
            raise Refusal("no_seat", "you are watching this game, not playing it")
        now = self._store.now()
        room.check_flag(now)
        if isinstance(message, Move):
            room.commit(room.game.after_move(colour, message.ply, message.move, now))
        elif message.type == "resign":
            room.commit(room.game.after_resignation(colour, now))
        elif message.type == "abort":
            room.commit(room.game.after_abort_request(colour, now))
        elif message.type == "decline" and room.game.abort is not None and not room.game.outcome:
            room.commit(replace(room.game, abort=None))
        elif message.type == "withdraw":
            if not room.game.waiting:
                raise Refusal("started", "the game has started: resign to end it")
            self._store.delete(room.game.id)
            self._close(room, "the game was withdrawn")
        else:
            await self._rematch(client, room, colour if message.type == "rematch" else None)
        room.publish()

    async def _rematch(self, client: Client, room: Room, asker: int | None) -> None:
        """Ask for a rematch or agree to one. If `asker` is None, clear the request instead."""
        if not room.game.outcome:
            raise Refusal("not_over", "a rematch can wait until the game is over")
        game = room.game
        if game.sequel:
            return
        if asker is None or game.rematch != 1 - asker:
            return room.commit(replace(game, rematch=asker))
        async with self._building:
            described, board = await asyncio.to_thread(settle, unseeded(game.board), self._rng)
        # While the board was being built, the rematch may have been declined, or agreed in another
        # tab.
        if room.game is game:
            self._require_space(client)
            start = Position.start(board, pie=game.position.pie)
            sequel = OnlineGame(
                described, start, game.control, game.seats[::-1], False, client.address
            )
            room.commit(replace(game, rematch=None, sequel=sequel.id), sequel)

    def _require_space(self, client: Client) -> None:
        """Check the limits on open games, and evict an abandoned game if that makes room."""
        everyone, own = self._store.open_games(client.address)
        if own >= limits.OPEN_GAMES_PER_ADDRESS and not is_loopback(client.address):
            if self._store.evict(self._rooms, client.address):
                return
            most = limits.OPEN_GAMES_PER_ADDRESS
            raise Refusal("full", f"your address is at its limit of {most} open games")
        if everyone >= limits.OPEN_GAMES and not self._store.evict(self._rooms, None):
            raise Refusal("full", f"the server is at its limit of {limits.OPEN_GAMES:,} open games")

    def _enter(self, client: Client, room: Room, colour: int | None) -> None:
        if self._places.get(client) is not room:
            self._drop_rematch(client)
            self._leave_room(client)
        self._rooms[room.game.id] = self._places[client] = room
        room.admit(client, colour)
        self._lobby.review(room)

    def _drop_rematch(self, client: Client) -> None:
        """Cancel any request for a rematch when a player leaves the game on purpose.

        This is not called when a connection drops, since that player may still want the rematch.
        """
        room = self._places.get(client)
        if room is None or room.game.rematch is None or (colour := room.colours[client]) is None:
            return
        if list(room.colours.values()).count(colour) == 1:  # No other tab of this player stays.
            with contextlib.suppress(Refusal):
                room.commit(replace(room.game, rematch=None))

    def _leave_room(self, client: Client) -> None:
        if (room := self._places.pop(client, None)) is None:
            return
        if room.colours[client] is not None and not room.game.outcome:
            # Saving records the time of this visit, from which the store judges whether the game
            # has been abandoned.
            with contextlib.suppress(Refusal):
                self._store.save(room.game)
        room.release(client)
        self._lobby.review(room)
        if not room.colours:
            del self._rooms[room.game.id]
            if room.game.listed and room.game.waiting:
                # If this save fails, the offer is only stored for longer. It has already left the
                # lobby.
                with contextlib.suppress(Refusal):
                    self._store.save(room.game, keep=limits.KEEP_ABANDONED_OFFER)

    def _close(self, room: Room, reason: str) -> None:
        for client in room.colours:
            del self._places[client]
            client.send(encode("closed", game=room.game.id, message=reason))
        room.colours.clear()
        del self._rooms[room.game.id]
        self._lobby.review(room)
