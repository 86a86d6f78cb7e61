"""This module keeps the rate limit and the unsent messages of one WebSocket connection."""

import asyncio
import contextlib
import time

from starlette.websockets import WebSocket, WebSocketDisconnect

from ytrain.play import limits
from ytrain.play.messages import Refusal


class Client:
    """A client is one WebSocket connection, as the game server sees it.

    The future `dropped` is completed, with the reason, when the server should close the connection.
    """

    def __init__(self, address: str) -> None:
        self.address = address
        self._outbox: asyncio.Queue[str] = asyncio.Queue(limits.UNSENT_MESSAGES)
        self._allowance = float(limits.MESSAGE_BURST)
        self._counted = time.monotonic()
        self.dropped: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def send(self, text: str) -> None:
        """Queue a message without waiting, so that a slow reader holds nobody else up."""
        try:
            self._outbox.put_nowait(text)
        except asyncio.QueueFull:
            self._drop("the connection is too slow")

    async def deliver(self, socket: WebSocket) -> None:
        """Send the queued messages to the socket until it closes."""
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # Both mean that it closed.
            while True:
                await socket.send_text(await self._outbox.get())

    def spend(self, messages: int) -> None:
        """Charge this many messages to the rate limit, and raise `Refusal` if that exceeds it.

        The limit is a token bucket: the allowance refills at a steady rate, up to the size of a
        burst. Refused messages are charged too, so a flood of messages drives the allowance below
        zero. The client is dropped when the shortfall exceeds the size of a burst.
        """
        now = time.monotonic()
        earned = (now - self._counted) * limits.MESSAGES_A_SECOND
        self._allowance = min(self._allowance + earned, limits.MESSAGE_BURST) - messages
        self._counted = now
        if self._allowance < 0:
            reason = f"too many messages: the limit is {limits.MESSAGES_A_SECOND} a second"
            if self._allowance < -limits.MESSAGE_BURST:
                self._drop(reason)
            raise Refusal("too_fast", reason)

    def _drop(self, reason: str) -> None:
        if not self.dropped.done():
            self.dropped.set_result(reason)
