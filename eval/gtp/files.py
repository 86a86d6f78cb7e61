"""This module saves the files that a GTP controller asks for with `printsgf`."""

import os
from pathlib import Path

from ytrain.errors import YtrainError
from ytrain.system.files import user_path, write_atomic


class SavedFiles:
    """This writer overwrites only empty files, and files that it saved and nobody has changed."""

    def __init__(self) -> None:
        self._stamps: dict[Path, tuple[int, int]] = {}

    def save(self, name: str, text: str) -> None:
        path = Path(os.path.realpath(user_path(name)))
        try:
            if path.exists() and not (path.is_file() and self._may_replace(path)):
                raise YtrainError(f"{name} exists, and is not replaced")
            write_atomic(path, text)
            self._stamps[path] = _stamp(path)
        except OSError as error:
            raise YtrainError(f"cannot write {name}: {error.strerror}") from None

    def _may_replace(self, path: Path) -> bool:
        return path.stat().st_size == 0 or _stamp(path) == self._stamps.get(path)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns
