"""This module stores online games in SQLite, and keeps the server time that their clocks follow.

Server time passes only while a server runs on the database, so a player loses no time while the
server is down.
"""

import json
import logging
import math
import os
import sqlite3
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from ytrain.errors import YtrainError
from ytrain.play import limits
from ytrain.play.game import OnlineGame, Result, Seat
from ytrain.play.game_boards import board_of
from ytrain.play.messages import Control, Refusal
from ytrain.rules import Position
from ytrain.system.files import make_folder

VERSION = 2  # In version 2, a game may be aborted or have an offer to abort.
RESTART_GRACE = 5.0  # the seconds that clocks stand still after a start, as players reconnect

_APPLICATION = int.from_bytes(b"ytrn")
_SCHEMA = f"""
BEGIN;
CREATE TABLE games (
    id TEXT PRIMARY KEY,
    address TEXT,           -- of its creator; NULL once the game is over
    saved REAL NOT NULL,    -- server time
    deadline REAL,          -- server time; NULL while no clock runs
    expires REAL NOT NULL,  -- Unix time
    game TEXT NOT NULL      -- JSON
);
CREATE INDEX open_games ON games (address) WHERE address IS NOT NULL;
CREATE TABLE server (time REAL NOT NULL);
INSERT INTO server VALUES (0);
PRAGMA application_id = {_APPLICATION};
COMMIT;
"""
_SAVE = "INSERT OR REPLACE INTO games VALUES (?, ?, ?, ?, ?, ?)"
_EXPIRED = """
SELECT id FROM games WHERE expires <= ? OR id IN
(SELECT id FROM games WHERE address IS NULL ORDER BY expires DESC LIMIT -1 OFFSET ?)
"""
_PLAIN_FIELDS = ("board", "listed", "since", "rematch", "sequel", "abort")

log = logging.getLogger(__name__)


def default_path(port: int) -> Path:
    """Return the default database for a server on this port.

    Each port has its own file, so that two servers can run at once. An invitation link includes the
    port, and so always leads to the file that holds its game.
    """
    state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    return state / "ytrain" / f"games-{port}.sqlite"


class Store:
    """A store is the database of online games.

    Its file is created by the first `open` or `save`, so local play leaves nothing behind.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self._start_time = 0.0
        self._start = time.monotonic()
        self._last_deadline = -math.inf
        if os.path.exists(path):
            self.open()

    def open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = database = _connect(self._path)
            ((beat,),) = database.execute("SELECT time FROM server")
            ((saved, deadline),) = database.execute("SELECT max(saved), max(deadline) FROM games")
            self._start_time = max(beat, saved or 0.0)
            if deadline is not None and deadline > self._start_time:
                self._last_deadline = deadline
        return self._database

    def start_clocks(self) -> None:
        """Start server time. Call it when the server can answer, which may be long after `open`.

        If a game's clock is running, time stands still for a little longer, as players reconnect.
        """
        grace = RESTART_GRACE if self._last_deadline > self._start_time else 0.0
        self._start = time.monotonic() + grace

    def close(self) -> None:
        if self._database is not None:
            self._database.close()

    def now(self) -> float:
        """Return the server time, which is the seconds for which a server has run on this file."""
        return self._start_time + max(0.0, time.monotonic() - self._start)

    def held(self) -> float:
        """Return the seconds until server time starts to pass again after a restart."""
        return max(0.0, self._start - time.monotonic())

    def beat(self) -> None:
        """Record the server time, if any game's clock may be running.

        After a crash, server time resumes from the last record, so a player regains only the time
        that passed after that record.
        """
        if (now := self.now()) <= self._last_deadline + 2:
            with self._transaction() as database:
                database.execute("UPDATE server SET time = ?", [now])

    def save(self, *games: OnlineGame, keep: float | None = None) -> None:
        """Save all the games, or none of them if there is an error.

        `keep` replaces the usual number of seconds until they expire.
        """
        with self._transaction() as database:
            for game in games:
                address = None if game.outcome else game.address
                deadline = None if game.running is None else game.deadline
                life = keep or _life(game.waiting)
                row = (game.id, address, self.now(), deadline, time.time() + life, _dump(game))
                database.execute(_SAVE, row)
                self._last_deadline = max(self._last_deadline, deadline or -math.inf)

    def load(self, game_id: str) -> tuple[str, str | None] | None:
        """Return a stored game as the arguments of `restore`, or None if there is no such game.

        The caller runs `restore` itself, because that is slow enough to need a thread.
        """
        rows = self._rows("SELECT game, address FROM games WHERE id = ?", game_id)
        return rows[0] if rows else None

    def delete(self, game_id: str) -> None:
        self._rows("DELETE FROM games WHERE id = ?", game_id)

    def expire(self) -> list[str]:
        """Delete old games, and return their ids."""
        expired = self._rows(_EXPIRED, time.time(), limits.FINISHED_GAMES)
        if expired:
            with self._transaction() as database:
                database.executemany("DELETE FROM games WHERE id = ?", expired)
        return [game_id for (game_id,) in expired]

    def evict(self, live: Container[str], address: str | None) -> bool:
        """Delete the unfinished game that was abandoned first. Return False if there is none.

        If `address` is given, only games that were started from it count. A game is never deleted
        if its id is in `live`, or if its clock is running.
        """
        query = """SELECT id, expires, game FROM games WHERE address = coalesce(?, address)
            AND deadline IS NULL AND expires < ?"""
        cutoff, abandoned = time.time() - limits.ABANDONED, []
        for game_id, expires, text in self._rows(query, address, cutoff + limits.KEEP_STARTED):
            touched = expires - _life(None in json.loads(text)["seats"])
            if touched < cutoff and game_id not in live:
                abandoned.append((touched, game_id))
        if abandoned:
            self.delete(min(abandoned)[1])
        return bool(abandoned)

    def open_games(self, address: str) -> tuple[int, int]:
        """Return the numbers of unfinished games in all, and of those started from `address`."""
        query = """SELECT count(*), total(address = ?) FROM games
            WHERE address IS NOT NULL AND (deadline IS NULL OR deadline > ?)"""
        ((everyone, own),) = self._rows(query, address, self.now()) or [(0, 0)]
        return everyone, int(own)

    def _rows(self, query: str, *values: object) -> list[Any]:
        if self._database is None:
            return []
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self.open() as database:
                yield database
        except (sqlite3.Error, YtrainError) as error:
            log.error("cannot store games in %s: %s", self._path, error)
            raise Refusal("storage", "the server cannot store games just now") from None


def _life(waiting: bool) -> float:
    return limits.KEEP_WAITING if waiting else limits.KEEP_STARTED


def _connect(path: Path) -> sqlite3.Connection:
    make_folder(path.parent)
    try:
        database = sqlite3.connect(path, timeout=1)
        database.execute("PRAGMA locking_mode = EXCLUSIVE")  # Only one server may use a file.
        ((tables,),) = database.execute("SELECT count(*) FROM sqlite_master")
        ((application,),) = database.execute("PRAGMA application_id")
        ((version,),) = database.execute("PRAGMA user_version")
        if tables and application != _APPLICATION:
            raise YtrainError(f"{path} is another program's database: choose another database=")
        if version > VERSION:
            raise YtrainError(f"a newer ytrain wrote {path}: upgrade, or choose another database=")
        # With these settings a commit reaches the operating system, and so survives a crash of the
        # server, but does not wait for the disk.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        if not tables:
            database.executescript(_SCHEMA)
        database.execute(f"PRAGMA user_version = {VERSION}")
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it is damaged")
    except sqlite3.Error as error:
        cause = "another server is using it" if "locked" in str(error) else error
        raise YtrainError(f"cannot open {path}: {cause}; choose another database=") from None
    return database


def _dump(game: OnlineGame) -> str:
    fields = {name: getattr(game, name) for name in (*_PLAIN_FIELDS, "seats", "spent", "outcome")}
    return json.dumps(fields | game.terms() | {"moves": game.position.moves})


def restore(text: str, address: str | None) -> OnlineGame:
    """Rebuild a game from its stored JSON, by making its board and replaying its moves."""
    fields = json.loads(text)
    start = Position.start(board_of(fields["board"]), pie=fields["pie"])
    return OnlineGame(
        id=fields["game"],
        position=reduce(Position.play, fields["moves"], start),
        control=fields["control"] and Control(**fields["control"]),
        seats=tuple(seat and Seat(*seat) for seat in fields["seats"]),
        address=address or "",
        spent=tuple(fields["spent"]),
        outcome=fields["outcome"] and Result(*fields["outcome"]),
        **{name: fields[name] for name in _PLAIN_FIELDS if name in fields},
    )
