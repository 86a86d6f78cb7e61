"""Servers in a thread or a process, and clients that speak their protocol."""

import contextlib
import json
import queue
import secrets
import subprocess
import threading

from commands import YTRAIN
from websockets.sync.client import connect

from ytrain.play.addresses import addresses_of, listen
from ytrain.play.server import make_app, make_server
from ytrain.play.store import Store

SMALL_SITE = {"index.html": b"<html><head></head><body>Y</body></html>"}


@contextlib.contextmanager
def running(database, files=SMALL_SITE, proxy=None):
    """The URL of a server on loopback."""
    started = queue.Queue()
    with listen("127.0.0.1", 0) as listener:
        addresses = addresses_of(listener, proxy)

        def run():
            server = make_server(make_app(files, addresses, Store(database), seed=0))
            started.put(server)
            server.run([listener])

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        server = started.get(timeout=30)
        try:
            yield addresses.own
        finally:
            server.should_exit = True
            thread.join()


@contextlib.contextmanager
def play_process(*arguments, command=YTRAIN, **options):
    """`ytrain play` and its URL. It ends by `kill -9`, unless the test has ended it."""
    arguments = [command, "play", "port=0", "open=false", "json=true", *arguments]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()


def open_socket(url, **options):
    return connect(f"ws{url[4:]}ws", proxy=None, max_queue=None, open_timeout=30, **options)


class Client:
    def __init__(self, socket, token=None):
        self.socket = socket
        self.token = token or secrets.token_hex(16)
        self.latest = {}  # the last message of each type
        self.heard = []

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def expect(self, kind, **wanted):
        """The next such message. A refusal on the way fails the test."""
        while True:
            self.heard.append(self.socket.recv(timeout=30))
            message = json.loads(self.heard[-1])
            self.latest[message["type"]] = message
            if message["type"] == kind and all(message[k] == v for k, v in wanted.items()):
                return message
            assert message["type"] != "refused", message

    def refused(self, kind, **fields):
        """The code with which this message is refused."""
        self.send(kind, **fields)
        return self.expect("refused")["code"]

    def state(self):
        """The game's state, once the server has dealt with all that this client sent."""
        self.send("ping")
        self.expect("pong")
        return self.latest["state"]

    def create(self, board="triangle:4", name="Ann", colour="black", **terms):
        self.send("create", token=self.token, name=name, board=board, colour=colour, **terms)
        game = self.expect("joined")["game"]
        self.expect("state")
        return game

    def join(self, game, name="Bob"):
        """The colour that this client gets; None for a watcher."""
        self.send("join", token=self.token, name=name, game=game)
        colour = self.expect("joined")["colour"]
        self.expect("state")
        if colour is None:
            self.expect("refused", code="seat_taken")
        return colour


def play(black, white, *moves):
    """Play on from the present position, and return the state after the last move."""
    played = black.state()["moves"]
    for move in moves:
        (black, white)[len(played) % 2].send("move", ply=len(played), move=move)
        played = [*played, move]
        state = black.expect("state", moves=played)
        white.expect("state", moves=played)
    return state
