"""This module reads users' text files, and writes files so that none is left half written."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from ytrain.errors import YtrainError

# These are the encodings that editors and game servers save in. With fewer candidates, the encoding
# of a short file is less often misjudged.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030"),
)
_SAMPLE_BYTES = 1 << 20
_MARK_BYTES = 400


def user_path(path: str | Path) -> Path:
    """Return the path with `~` expanded.

    Unlike `Path.expanduser`, this leaves a name such as `~old.sgf` as it is, and does not fail.
    """
    return Path(os.path.expanduser(path))


def cache_folder() -> Path:
    """Return the folder for caches, such as compiled code, that are safe to delete."""
    return user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "ytrain"


@contextmanager
def open_text(path: str | Path, what: str) -> Iterator[TextIO]:
    """Open a user's text file for reading, detecting its encoding and normalising its newlines.

    `what` names the kind of file in errors, as in "board file".
    """
    try:
        with io.BufferedReader(io.FileIO(user_path(path)), _SAMPLE_BYTES) as file:
            found = chardet.detect(
                file.peek(),
                max_bytes=_SAMPLE_BYTES,
                include_encodings=_ENCODINGS,
                compat_names=False,
            )
            yield io.TextIOWrapper(file, found["encoding"] or "utf-8", errors="replace")
    except OSError as error:
        raise YtrainError(f"cannot read the {what} {path}: {error.strerror}") from None


def read_text(path: str | Path, what: str, max_bytes: int) -> str:
    """Return the text that `open_text` reads, and refuse more than `max_bytes` characters."""
    with open_text(path, what) as file:
        if len(text := file.read(max_bytes + 1)) > max_bytes:
            raise YtrainError(f"the {what} {path} is over the limit of {max_bytes:,} bytes")
    return text


def make_folder(path: str | Path) -> Path:
    """Create a folder and its parents if they do not exist, and return its path."""
    folder = user_path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise YtrainError(f"cannot use {path} as a folder: it is a file") from None
    except OSError as error:
        raise YtrainError(f"cannot create the folder {path}: {error.strerror}") from None
    return folder


def write_atomic(path: str | Path, content: bytes | str) -> None:
    """Write a file under a temporary name and then rename it, so that no reader sees a part."""
    path = user_path(path)
    temporary = make_folder(path.parent) / f".{path.name}.{os.getpid()}.tmp"
    try:
        with temporary.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if temporary.exists():
            temporary.unlink()
        raise YtrainError(f"cannot write {path}: {error.strerror}") from None


def require_replaceable(path: Path, mark: bytes) -> None:
    """Raise an error if a file exists at `path` and ytrain did not write it.

    A file counts as ytrain's own if it has the bytes `mark` near its start.
    """
    if path.is_file():
        with path.open("rb") as file:
            if mark not in file.read(_MARK_BYTES):
                raise YtrainError(f"ytrain did not write {path}: move it, or choose another out=")


def files_under(folder: Path, enter: Callable[[Path], Path] = lambda path: path) -> list[Path]:
    """Return each file in a folder and its subfolders once, in order, apart from hidden ones.

    Symbolic links are followed. `enter` is called with each folder, and returns the folder to read
    in its place.
    """
    found: list[Path] = []
    seen: set[Path] = set()

    def visit(path: Path) -> None:
        path = enter(path) if path.is_dir() else path
        if path.resolve() not in seen:
            seen.add(path.resolve())
            if path.is_file():
                found.append(path)
            for child in sorted(path.iterdir()) if path.is_dir() else ():
                if not child.name.startswith(".") and child.exists():
                    visit(child)

    visit(folder)
    return found
