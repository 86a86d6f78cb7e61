"""This module stores every pair of games that a ladder has played, in one SQLite file."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from ytrain.errors import YtrainError
from ytrain.eval.ladder.results import Results
from ytrain.eval.match import openings
from ytrain.eval.match.games import Pair, Pairing
from ytrain.eval.match.openings import Openings
from ytrain.eval.players.entrants import Entrant
from ytrain.rules import COLOUR_NAMES
from ytrain.search.puct import SEARCH_VERSION
from ytrain.system.files import make_folder

VERSION = 1
FILE_NAME = "games.sqlite"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS pairs (
    conditions TEXT NOT NULL,  -- the board, and how games start on it
    number INTEGER NOT NULL,   -- with the seed, this fixes the opening
    seed INTEGER NOT NULL,
    a TEXT NOT NULL,           -- the two players' identities
    b TEXT NOT NULL,
    a_name TEXT NOT NULL,
    b_name TEXT NOT NULL,
    a_wins INTEGER NOT NULL CHECK (a_wins BETWEEN 0 AND 2),
    a_forfeits INTEGER NOT NULL,
    b_forfeits INTEGER NOT NULL,
    games TEXT NOT NULL,       -- JSON; a is Black in the first game
    PRIMARY KEY (conditions, number)
)
"""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._results: dict[tuple[str, ...], Results] = {}

    def next_number(self, starts: Openings) -> int:
        """Return an unused number for a pair of games.

        The number picks the pair's opening, so using each number once keeps pairs independent.
        """
        query = "SELECT coalesce(max(number) + 1, 0) FROM pairs WHERE conditions = ?"
        return self._database.execute(query, [_conditions(starts)]).fetchone()[0]

    def add(self, batch: Pairing, pairs: Sequence[Pair]) -> None:
        a, b, starts = batch.a, batch.b, batch.openings
        with self._database:
            for pair in pairs:
                # This lists who lost each forfeited game, as 0 for player a and 1 for player b.
                # Player a is Black in the first game.
                losers = [
                    (game.winner + 1 + i) % 2 for i, game in enumerate(pair.games) if game.forfeit
                ]
                row = (
                    *(_conditions(starts), pair.number, starts.seed),
                    *(a.identity, b.identity, a.name, b.name),
                    *(pair.wins, losers.count(0), losers.count(1), _games_json(pair)),
                )
                self._database.execute(
                    f"INSERT INTO pairs VALUES ({','.join('?' * len(row))})", row
                )

    def results(
        self, starts: Openings, entrants: Sequence[Entrant], search_version: int = SEARCH_VERSION
    ) -> Results:
        """Return the results among these entrants, from games with this version of the search.

        Each stored pair is read only once, however often this is called.
        """
        identities = [entrant.identity_with_search(search_version) for entrant in entrants]
        key = (_conditions(starts), *identities)
        if key not in self._results:
            self._results[key] = Results(entrants, identities)
        results = self._results[key]
        query = """SELECT number, a, b, a_wins, a_forfeits, b_forfeits, games FROM pairs
                   WHERE conditions = ? AND number > ? ORDER BY number"""
        for number, *pair in self._database.execute(query, [key[0], results.last_number]):
            results.add(*pair)
            results.last_number = number
        return results


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """Open and lock the store in this folder. With no folder, the store is only in memory."""
    path = ":memory:" if folder is None else make_folder(folder) / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            with database:
                database.execute("BEGIN EXCLUSIVE")
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > VERSION:
                    raise YtrainError(f"{path} was written by a newer ytrain (version {version})")
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA user_version = {VERSION}")
            yield Store(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise YtrainError(f"another ladder is using {folder}") from None
        raise YtrainError(f"cannot use the stored games in {path}: {error}") from None


def _conditions(starts: Openings) -> str:
    board = starts.board if isinstance(starts.board, str) else starts.board.digest
    return f"{board}/{starts.identity}/{openings.VERSION}/{'swap' if starts.swap else 'no-swap'}"


def _games_json(pair: Pair) -> str:
    return json.dumps(
        [
            {
                "board": game.end.board.name,
                "moves": " ".join(map(game.end.move_name, game.end.moves)),
                "winner": COLOUR_NAMES[game.winner],
                "forfeit": game.forfeit,
            }
            for game in pair.games
        ]
    )
