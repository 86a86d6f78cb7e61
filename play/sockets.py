"""This module admits WebSocket connections, and serves each one until it closes."""

import asyncio
import contextlib
import logging
from collections import Counter
from typing import Any

from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from ytrain.play import limits
from ytrain.play.addresses import Addresses, is_loopback
from ytrain.play.client import Client
from ytrain.play.game_server import GameServer
from ytrain.play.messages import PROTOCOL, Refusal, decode, encode

log = logging.getLogger(__name__)


class SocketEndpoint:
    def __init__(self, games: GameServer, addresses: Addresses) -> None:
        self._games = games
        self._addresses = addresses
        self._connected: Counter[str] = Counter()

    async def connect(self, socket: WebSocket) -> None:
        if not self._addresses.allows(socket.headers):
            origin = socket.headers["origin"][:200]
            log.warning("refused a page from %r; if that is your proxy, give it as url=", origin)
            return await socket.close()  # Before the handshake, closing answers with HTTP 403.
        address = socket.client.host if socket.client else ""
        with contextlib.suppress(WebSocketDisconnect):
            await socket.accept()
            if crowded := self._crowded(address):
                return await socket.close(status.WS_1013_TRY_AGAIN_LATER, crowded)
            self._connected[address] += 1
            try:
                await self._attend(socket, Client(address))
            finally:
                self._connected -= Counter([address])

    def _crowded(self, address: str) -> str | None:
        """Return the reason why there is no room for a connection from `address`, or None."""
        if self._connected.total() >= limits.CONNECTIONS:
            return f"the server is at its limit of {limits.CONNECTIONS:,} connections"
        if self._connected[address] >= limits.CONNECTIONS_PER_ADDRESS and not is_loopback(address):
            return f"your address is at its limit of {limits.CONNECTIONS_PER_ADDRESS} connections"
        return None

    async def _attend(self, socket: WebSocket, client: Client) -> None:
        """Greet a client, and exchange messages with it until it disconnects or is dropped."""
        # A page opened on loopback cannot know by itself what address to put in an invitation.
        shared = self._addresses.shared[0] if self._addresses.shared else None
        own = is_loopback(client.address)
        client.send(encode("hello", protocol=PROTOCOL, url=shared if own else None))
        reading = asyncio.create_task(self._read(socket, client))
        delivering = asyncio.create_task(client.deliver(socket))
        endings: list[asyncio.Future[Any]] = [reading, client.dropped]
        try:
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            reading.cancel()
            delivering.cancel()
            self._games.leave(client)
        if reading.done():
            reading.result()  # This raises any error of the server's, so that it reaches the log.
        else:
            with contextlib.suppress(TimeoutError, RuntimeError):
                closing = socket.close(status.WS_1008_POLICY_VIOLATION, client.dropped.result())
                await asyncio.wait_for(closing, 5)

    async def _read(self, socket: WebSocket, client: Client) -> None:
        while (event := await socket.receive())["type"] == "websocket.receive":
            try:
                client.spend(1)
                await self._games.handle(client, decode(event.get("text")))
            except Refusal as refusal:
                client.send(refusal.reply())
            await asyncio.sleep(0)  # One client's backlog of messages must not keep others waiting.
