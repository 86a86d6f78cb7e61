"""The games that `ytrain analyse` is asked for: one, or those of a file or a folder."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.records import Record
from ytrain.records.reader import SUFFIXES, error_prefix, pick_game, stored_games
from ytrain.rules import COLOUR_NAMES, EMPTY
from ytrain.system.files import user_path
from ytrain.system.process import say

_STONES_TO_SUSPECT_Y = 8  # fewer fall inside the triangle by chance too often
_MOST_COUNTED = 1000  # games, only to say that there are more


@dataclass(frozen=True)
class Origin:
    file: str
    game: int

    def __str__(self) -> str:
        return f"{printable(self.file)}, game {self.game}"


@dataclass(frozen=True)
class Source:
    path: str  # or a link, or moves
    board: Board | None
    to_move: str | None
    out: Path | None  # which is no game to review, even if it lies in the folder

    @property
    def is_folder(self) -> bool:
        return bool(self.path) and os.path.isdir(user_path(self.path))

    def one(self, number: int | None) -> Record:
        games = stored_games(self.path, self.board)
        record = pick_game(
            games, 1 if number is None else number, error_prefix(self.path, self.board)
        )
        if number is None and (more := sum(1 for _ in itertools.islice(games, _MOST_COUNTED))):
            count = more + 1 if more < _MOST_COUNTED else f"over {_MOST_COUNTED:,}"
            say(f"This is the first of {count} games. game=all reviews them all, and game=N one.")
        if hint := self.hint(record):
            say(hint)
        return self._turned(record)

    def every(self) -> Iterator[tuple[Origin, Record | YtrainError]]:
        """Read as a stream. A game or a file that cannot be read gives the cause."""
        for name, path in self._files() if self.is_folder else [(self.path, self.path)]:
            number = 0
            try:
                for number, game in enumerate(stored_games(path, self.board), 1):
                    try:
                        yield Origin(name, number), self._turned(game())
                    except YtrainError as error:
                        yield Origin(name, number), error
            except YtrainError as error:
                if not self.is_folder:
                    raise
                yield Origin(name, number + 1), error

    def hint(self, record: Record) -> str:
        """HexGui marks its games of Y as Hex, but they keep to one half of the rhombus."""
        board, (columns, rows) = record.board, record.board.shape or (0, 0)
        if self.board or board.family != "hex" or columns != rows:
            return ""
        y, x = np.divmod(np.flatnonzero(record.position.stones != EMPTY), columns)
        if record.position.winner is not None or len(x) < _STONES_TO_SUSPECT_Y or (x > y).any():
            return ""
        return f"Read as Hex. If this is HexGui's Y, add board=triangle:{columns}."

    def _files(self) -> list[tuple[str, str]]:
        """Each one's name inside the folder, and its path. game-2 comes before game-10."""
        folder, out = user_path(self.path), self.out and self.out.resolve()
        paths = {
            str(path.relative_to(folder)): path
            for path in folder.rglob("*")
            if path.suffix.lower() in SUFFIXES and path.is_file() and path.resolve() != out
            if not any(part[0] == "." for part in path.relative_to(folder).parts)
        }
        if not paths:
            raise YtrainError(f"{self.path} holds no file that ends in {', '.join(SUFFIXES)}")
        order = sorted(paths, key=lambda name: re.sub(r"[0-9]+", lambda n: n[0].zfill(20), name))
        return [(printable(name), str(paths[name])) for name in order]

    def _turned(self, record: Record) -> Record:
        end = record.position
        if self.to_move in (None, COLOUR_NAMES[end.to_move]):
            return record
        return replace(record, position=replace(end, to_move=1 - end.to_move, moves=(), pie=False))


def printable(name: str) -> str:
    """A file's name may hold control codes, or bytes that are no text."""
    return "".join(letter if letter.isprintable() else "?" for letter in name)
