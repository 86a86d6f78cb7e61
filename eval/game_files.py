"""A match's games as SGF."""

import itertools
import os

from ytrain.errors import YtrainError
from ytrain.eval.games import Game
from ytrain.files import make_folder, user_path, write_atomic
from ytrain.records import game_sgf
from ytrain.records.record import Ending


class GameFiles:
    """One collection if the path ends in .sgf; otherwise a folder, whose earlier games are kept."""

    def __init__(self, path: str) -> None:
        self._path = user_path(path)
        self._is_collection = self._path.suffix.lower() == ".sgf" and not self._path.is_dir()
        folder = make_folder(self._path.parent if self._is_collection else self._path)
        if not os.access(folder, os.W_OK):
            raise YtrainError(f"cannot write games into {folder}: permission denied")
        self._collection: list[str] = []
        files = (folder / f"game-{number:04}.sgf" for number in itertools.count(1))
        self._free_files = (file for file in files if not file.exists())

    def add(self, game: Game, black: str, white: str) -> None:
        if game.end.winner is None:
            ending: Ending = "forfeit" if game.forfeit else "resign"
            text = game_sgf(game.end, black=black, white=white, winner=game.winner, ending=ending)
        else:
            text = game_sgf(game.end, black=black, white=white)
        if self._is_collection:
            self._collection.append(text)
        else:
            write_atomic(next(self._free_files), text)

    def close(self) -> None:
        if self._collection:
            write_atomic(self._path, "".join(self._collection))
