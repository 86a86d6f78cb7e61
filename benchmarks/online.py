"""Hold many online games on loopback, each at a move a second, and time the moves.

Moves follow a fixed schedule, and a move's delay runs from its scheduled time until the opponent
has it. If the server falls behind, the wait to send a move therefore counts as delay too. At the
end the server is killed, and a new server on the same database must have every move.
"""

import argparse
import asyncio
import contextlib
import gc
import json
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection, connect

from ytrain.boards import make_board
from ytrain.play.server import allow_open_files
from ytrain.rules import Position

BOARD = "bent:9"
TARGET_MS = 100


@dataclass
class Match:
    moves: list[int]
    tokens: list[str] = field(default_factory=lambda: [secrets.token_hex(16) for _ in range(2)])
    sockets: list[ClientConnection] = field(default_factory=list)
    game: str = ""


def unfinished_game(length: int, rng: np.random.Generator) -> list[int]:
    """Return this many random moves after which nobody has won."""
    while True:
        position = Position.start(make_board(BOARD))
        while position.winner is None:
            if len(position.moves) == length:
                return list(position.moves)
            position = position.play(int(rng.choice(position.legal)))


@contextlib.contextmanager
def server(database: Path) -> Iterator[tuple[str, psutil.Process]]:
    """Start a play server, and yield its WebSocket address and process.

    The server is killed with SIGKILL when the `with` block ends.
    """
    options = ["port=0", "open=false", "json=true", f"database={database}"]
    command = [sys.executable, "-m", "ytrain", "play", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            url = json.loads(process.stdout.readline() or sys.exit(1))["url"]
            yield f"ws{url.removeprefix('http')}ws", psutil.Process(process.pid)
        finally:
            process.kill()


async def send(socket: ClientConnection, kind: str, **fields: Any) -> None:
    await socket.send(json.dumps({"type": kind, **fields}))


async def state(socket: ClientConnection, plies: int = 0) -> dict[str, Any]:
    """Wait for a game state that has at least this many moves, and return it."""
    while True:
        message = json.loads(await socket.recv())
        if message["type"] == "refused":
            sys.exit(f"refused: {message['message']}")
        if message["type"] == "state" and len(message["moves"]) >= plies:
            return message


async def sit_down(url: str, match: Match) -> None:
    """Connect both players, and have one create the game and the other join it."""
    black, white = match.sockets = [await connect(url, proxy=None) for _ in range(2)]
    terms = {"board": BOARD, "colour": "black", "control": {"minutes": 3, "increment": 2}}
    await send(black, "create", token=match.tokens[0], **terms)
    match.game = (await state(black))["game"]
    await send(white, "join", token=match.tokens[1], game=match.game)
    await state(white)


async def play(match: Match, start: float) -> list[float]:
    """Play one move a second from the time `start`, and return each move's delay in seconds."""
    delays = []
    for ply, move in enumerate(match.moves):
        mover, opponent = match.sockets[ply % 2], match.sockets[1 - ply % 2]
        await asyncio.sleep(start + ply - time.monotonic())
        await send(mover, "move", ply=ply, move=move)
        await state(opponent, ply + 1)
        delays.append(time.monotonic() - start - ply)
        await state(mover, ply + 1)
    return delays


async def lost_moves(url: str, match: Match) -> int:
    async with connect(url, proxy=None) as socket:
        await send(socket, "join", token=match.tokens[0], game=match.game)
        stored = (await state(socket))["moves"]
    return len(match.moves) - sum(a == b for a, b in zip(stored, match.moves, strict=False))


async def measure(games: int, seconds: int, database: Path) -> bool:
    """Run the benchmark, print its figures, and return whether they meet the targets."""
    rng = np.random.default_rng(0)
    matches = [Match(unfinished_game(seconds, rng)) for _ in range(games)]
    with server(database) as (url, process):
        for match in matches:
            await sit_down(url, match)
        gc.disable()  # a pause to collect garbage here would count as the server's delay
        start, used = time.monotonic() + 0.5, sum(process.cpu_times()[:2])
        plays = asyncio.gather(*(play(match, start + rng.random()) for match in matches))
        delays = 1000 * np.concatenate(await asyncio.wait_for(plays, seconds + 30))
        share = (sum(process.cpu_times()[:2]) - used) / seconds
        memory = process.memory_info().rss / 1e6
    with server(database) as (url, _):
        lost = sum([await lost_moves(url, match) for match in matches])
    median, tail, worst = np.percentile(delays, [50, 99, 100])
    print(f"{games} games on {BOARD}, {len(delays):,} moves in {seconds} s")
    print(f"delay: median {median:.1f} ms, 99th percentile {tail:.1f} ms, worst {worst:.1f} ms")
    print(f"server: {share:.0%} of one core, {memory:.0f} MB")
    print(f"moves lost after kill -9: {lost}")
    return lost == 0 and tail < TARGET_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--seconds", type=int, default=30, choices=range(1, 81), metavar="1..80")
    options = parser.parse_args()
    allow_open_files(2 * options.games + 100)
    with tempfile.TemporaryDirectory() as folder:
        if not asyncio.run(measure(options.games, options.seconds, Path(folder, "games.sqlite"))):
            sys.exit(f"missed: no move may be lost, and 99% must arrive within {TARGET_MS} ms")


if __name__ == "__main__":
    main()
