"""This module builds the web application, and the Uvicorn server that runs it."""

import asyncio
import contextlib
import itertools
import sys
from collections.abc import AsyncIterator, Mapping
from urllib.parse import unquote, urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute

from ytrain.network.evaluator import Evaluator
from ytrain.play import limits
from ytrain.play.addresses import Addresses
from ytrain.play.evaluation import EvaluationEndpoint
from ytrain.play.game_server import GameServer
from ytrain.play.messages import Refusal
from ytrain.play.page import Page
from ytrain.play.sockets import SocketEndpoint
from ytrain.play.store import Store

_EXPIRY_INTERVAL = 300  # seconds
# A connection that stops answering pings is closed within twice this many seconds. Any game that
# its player was offering then leaves the lobby.
_PING_INTERVAL = 15


def make_app(
    files: Mapping[str, bytes],
    addresses: Addresses,
    store: Store,
    seed: int | None,
    evaluator: Evaluator | None = None,
) -> Starlette:
    """Return the application that serves the page's files and the WebSocket for online games.

    If an `evaluator` is given, the page loads no model, and asks the server to evaluate positions.
    """
    games = GameServer(store, seed)
    page = Page(files, next(iter(addresses.shared), None), evaluates=evaluator is not None)
    routes: list[BaseRoute] = [
        WebSocketRoute("/ws", SocketEndpoint(games, addresses).connect),
        Route("/{name:path}", page.respond),
    ]
    if evaluator:
        respond = EvaluationEndpoint(evaluator, addresses).respond
        routes.insert(0, Route("/evaluate", respond, methods=["POST"]))
    # Some proxies strip their path prefix and some pass it on, so answer to both.
    if prefix := unquote(urlsplit(addresses.proxy or "").path).rstrip("/"):
        to_folder = Route(prefix, lambda asked: RedirectResponse(f"{prefix}/?{asked.url.query}"))
        routes = [to_folder, Mount(prefix, routes=routes), *routes]

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        store.start_clocks()
        chores = asyncio.create_task(_maintain(games, store))
        yield
        chores.cancel()
        store.close()

    return Starlette(routes=routes, lifespan=lifespan)


def make_server(app: Starlette) -> uvicorn.Server:
    allow_open_files(limits.CONNECTIONS + 1000)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
        ws="websockets-sansio",
        ws_max_size=limits.FRAME_BYTES,
        ws_per_message_deflate=False,  # Messages are tiny, and each compressor takes much memory.
        ws_ping_interval=_PING_INTERVAL,
        ws_ping_timeout=_PING_INTERVAL,
    )
    return uvicorn.Server(config)


async def _maintain(games: GameServer, store: Store) -> None:
    """Record the server time every second, and delete expired games now and then."""
    for second in itertools.count():
        with contextlib.suppress(Refusal):  # The store has already logged the cause.
            if second % _EXPIRY_INTERVAL == 0:
                games.expire()
            store.beat()
        await asyncio.sleep(1)


def allow_open_files(count: int) -> None:
    """Raise the process's limit on open files to `count`, as far as the system allows.

    The usual limit, 1,024 on Linux and 256 on macOS, is below the server's limit on connections.
    """
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = count if hard == resource.RLIM_INFINITY else min(count, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
