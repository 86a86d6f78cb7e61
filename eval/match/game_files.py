"""This module saves a match's games as SGF."""

import codecs
import fcntl
import itertools
import os
import re
from contextlib import suppress
from pathlib import Path

from ytrain.errors import YtrainError
from ytrain.eval.match.games import GameResult
from ytrain.records import game_sgf
from ytrain.records.record import Ending
from ytrain.system.files import make_folder, user_path, write_atomic
from ytrain.system.process import say


class GameFiles:
    """This writer saves each game as it ends, and keeps any games that were saved earlier.

    If the path ends in .sgf, the games are appended to that one file. Otherwise the path is a
    folder, which gets a file for each game.
    """

    def __init__(self, path: str) -> None:
        self._path = user_path(path)
        self._is_collection = self._path.suffix.lower() == ".sgf" and not self._path.is_dir()
        folder = make_folder(self._path.parent if self._is_collection else self._path)
        if not os.access(folder, os.W_OK):
            raise YtrainError(f"cannot write games into {folder}: permission denied")
        if self._is_collection and self._path.exists():
            with self._path.open("r+b") as file:
                start = file.read(100).removeprefix(codecs.BOM_UTF8).strip()
            if start and not re.match(rb"\(\s*;", start):
                raise YtrainError(
                    f"{path} is not SGF that games can be added to; choose another sgf="
                )
            say(f"{path} exists, so the games are added to its end.")
        self._names = (folder / f"game-{number:04}.sgf" for number in itertools.count(1))

    def add(self, game: GameResult, black: str, white: str) -> None:
        if game.end.winner is None:
            ending: Ending = "forfeit" if game.forfeit else "resign"
            text = game_sgf(game.end, black=black, white=white, winner=game.winner, ending=ending)
        else:
            text = game_sgf(game.end, black=black, white=white)
        if self._is_collection:
            _append(self._path, text)
            return
        for path in self._names:
            with suppress(FileExistsError):  # Another match may share the folder.
                path.touch(exist_ok=False)
                break
        try:
            write_atomic(path, text)
        except BaseException:
            path.unlink()
            raise


def _append(path: Path, game: str) -> None:
    """Add a whole game to a file, or leave the file as it was.

    The file is closed after each game, so killing the process loses no finished game.
    """
    with path.open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        size = file.seek(0, os.SEEK_END)
        rest = (b"\n" if size else b"") + game.encode()
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError as error:
            file.truncate(size)
            raise YtrainError(f"cannot write {path}: {error.strerror}") from None
