"""One WebSocket connection: its pace, and the messages on their way to it."""

import asyncio
import contextlib
import time

from starlette.websockets import WebSocket, WebSocketDisconnect

from ytrain.play import limits
from ytrain.play.messages import Refusal


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        self._outbox: asyncio.Queue[str] = asyncio.Queue(limits.UNSENT_MESSAGES)
        self._allowance = float(limits.MESSAGE_BURST)
        self._counted = time.monotonic()
        self.dropped: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def send(self, text: str) -> None:
        """Never waits, so a slow reader holds nobody else up."""
        try:
            self._outbox.put_nowait(text)
        except asyncio.QueueFull:
            self._drop("the connection is too slow")

    async def deliver(self, socket: WebSocket) -> None:
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # both mean that it closed
            while True:
                await socket.send_text(await self._outbox.get())

    def spend(self, messages: int) -> None:
        """Count against the rate limit. Refused messages count too, so a flood is cut off."""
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
