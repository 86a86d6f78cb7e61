"""This module reads the games for `ytrain analyse`: one game, or all in a file or a folder."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.records import Record
from ytrain.records.reader import SUFFIXES, error_prefix, pick_game, stored_games
from ytrain.records.record import suspected_y_board
from ytrain.rules import COLOUR_NAMES
from ytrain.system.files import files_under, user_path
from ytrain.system.process import say

# When only the first game of a file is reviewed, a note says how many games the file holds. The
# count stops at this limit.
_MOST_COUNTED = 1000


@dataclass(frozen=True)
class Origin:
    """An origin names the file that a game came from, and its number there, counted from 1."""

    file: str
    game: int

    def __str__(self) -> str:
        return f"{printable(self.file)}, game {self.game}"


@dataclass(frozen=True)
class Source:
    """A source is the input that `file=` names, with the options that affect how it is read."""

    path: str  # a file, a folder, a link or a list of moves
    board: Board | None
    to_move: str | None
    out: Path | None  # the output file, which is not reviewed even if it lies in the folder

    @property
    def is_folder(self) -> bool:
        return bool(self.path) and os.path.isdir(user_path(self.path))

    def one(self, number: int | None) -> Record:
        """Return the game with this number, counted from 1, or the first game if it is None."""
        games = stored_games(self.path, self.board)
        record = pick_game(
            games, 1 if number is None else number, error_prefix(self.path, self.board)
        )
        if number is None and (more := sum(1 for _ in itertools.islice(games, _MOST_COUNTED))):
            count = more + 1 if more < _MOST_COUNTED else f"over {_MOST_COUNTED:,}"
            say(f"This is the first of {count} games. game=all reviews them all, and game=N one.")
        if hint := self.hint(record):
            say(hint)
        return self._with_mover(record)

    def every(self) -> Iterator[tuple[Origin, Record | YtrainError]]:
        """Yield every game with its origin, reading the files as a stream.

        A game that cannot be read yields its error instead, as does an unreadable file in a folder.
        """
        for name, path in self._files() if self.is_folder else [(self.path, self.path)]:
            number = 0
            try:
                for number, game in enumerate(stored_games(path, self.board), 1):
                    try:
                        yield Origin(name, number), self._with_mover(game())
                    except YtrainError as error:
                        yield Origin(name, number), error
            except YtrainError as error:
                if not self.is_folder:
                    raise
                yield Origin(name, number + 1), error

    def hint(self, record: Record) -> str:
        """Return a hint if a game that was read as Hex looks like Y, or else an empty string."""
        triangle = None if self.board else suspected_y_board(record)
        return f"Read as Hex. If this is HexGui's Y, add board={triangle}." if triangle else ""

    def _files(self) -> list[tuple[str, str]]:
        """Return the relative name and the path of each record's file in the folder.

        Numbers in the names sort by value, so that game-2 comes before game-10.
        """
        folder, out = user_path(self.path), self.out and self.out.resolve()
        paths = {
            str(path.relative_to(folder)): path
            for path in files_under(folder)
            if path.suffix.lower() in SUFFIXES and path.resolve() != out
        }
        if not paths:
            raise YtrainError(f"{self.path} holds no file that ends in {', '.join(SUFFIXES)}")
        order = sorted(paths, key=lambda name: re.sub(r"[0-9]+", lambda n: n[0].zfill(20), name))
        return [(printable(name), str(paths[name])) for name in order]

    def _with_mover(self, record: Record) -> Record:
        """Return the record with the `to_move` option applied to its last position."""
        end = record.position
        if self.to_move in (None, COLOUR_NAMES[end.to_move]):
            return record
        return replace(record, position=replace(end, to_move=1 - end.to_move, moves=(), pie=False))


def printable(name: str) -> str:
    """Replace unprintable characters with "?", as a file's name may hold any bytes."""
    return "".join(letter if letter.isprintable() else "?" for letter in name)
