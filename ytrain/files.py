"""Reading the text files that users bring, and writing files that are never left half done."""

import codecs
import os
from pathlib import Path

from ytrain.errors import YtrainError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def user_path(path: str | Path) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it takes a name such as `~old.sgf` as it is."""
    return Path(os.path.expanduser(path))


def decode(data: bytes) -> str:
    """Text with plain newlines, from any encoding that an editor is likely to have saved."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and data[:2].count(0) == 1:  # UTF-16 without a mark
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | Path, what: str, max_bytes: int) -> str:
    """Read a user's file. `what` names its kind in errors, as in "board file"."""
    try:
        with user_path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise YtrainError(f"cannot read the {what} {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise YtrainError(f"the {what} {path} is over the limit of {max_bytes:,} bytes")
    return decode(data)


def make_folder(path: str | Path) -> Path:
    folder = user_path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise YtrainError(f"cannot use {path} as a folder: it is a file") from None
    except OSError as error:
        raise YtrainError(f"cannot create the folder {path}: {error.strerror}") from None
    return folder


def write_atomic(path: str | Path, content: bytes | str) -> None:
    """Write under a temporary name, then rename: a reader sees the old file or the new one."""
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
