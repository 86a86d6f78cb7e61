"""This module writes a review to standard output, and to the file that `out=` names."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from ytrain.errors import YtrainError
from ytrain.eval.analysis.annotations import annotated_sgf, is_untouched
from ytrain.eval.analysis.collection import Collection
from ytrain.eval.analysis.collection_text import collection_text
from ytrain.eval.analysis.findings import Review
from ytrain.eval.analysis.page import collection_html, review_html
from ytrain.eval.analysis.sources import Origin
from ytrain.eval.reports import PAGE_MARK
from ytrain.system.files import make_folder, require_replaceable, user_path, write_atomic
from ytrain.system.process import print_result, result_stream, say

_KINDS = {".html": "html", ".htm": "html", ".json": "json", ".sgf": "sgf"}


def out_path(out: str) -> Path:
    """Return the file that `out=` names, and refuse one that would replace the user's games.

    The command calls this before it searches, so that a bad name does not waste a long search.
    """
    path = user_path(out)
    if path.is_dir() or not path.suffix:
        require_replaceable(path := path / "report.html", PAGE_MARK)
    if path.suffix.lower() not in _KINDS:
        raise YtrainError(f"out must be a folder, or end in .html, .json or .sgf, not {out!r}")
    if _is_users_sgf(path):
        raise YtrainError(f"out={out} holds games or changes of your own; choose another name")
    return path


def require_writable(out: Path) -> None:
    if not os.access(make_folder(out.parent), os.W_OK):
        raise YtrainError(f"cannot write {out}: permission denied")


def _is_users_sgf(path: Path) -> bool:
    """Return whether the path is an SGF file other than an unedited earlier review."""
    return path.suffix.lower() == ".sgf" and path.is_file() and not is_untouched(path)


@dataclass(frozen=True)
class Output:
    """An output says which file a review is saved in, if any, and whether to print it as JSON."""

    path: Path | None
    as_json: bool
    model: str

    @property
    def kind(self) -> str | None:
        return _KINDS[self.path.suffix.lower()] if self.path else None

    def json(self, result: dict[str, Any]) -> str:
        return json.dumps({**result, "model": self.model, "out": self.path and str(self.path)})

    def save(self, parts: Iterable[str]) -> str:
        """Write the parts to the file atomically, and return a message that names the file."""
        assert self.path
        path = self.path
        while _is_users_sgf(path):  # The user saved this file during the search.
            say(f"{path} has changed meanwhile, so it is kept and the review goes beside it.")
            path = path.with_stem(f"{path.stem}-new")
        with tempfile.TemporaryDirectory(prefix=".ytrain-", dir=path.parent) as folder:
            with open(temporary := Path(folder, path.name), "w", encoding="utf-8") as file:
                file.writelines(parts)
            temporary.replace(path)
        return f"\n\nWrote {path}"

    def write_game(self, review: Review) -> None:
        result = self.json(review.as_dict())
        writers = {"html": review_html, "sgf": annotated_sgf, "json": lambda _: result + "\n"}
        saved = self.save([writers[self.kind](review)]) if self.kind else ""
        print_result(result if self.as_json else f"{review}{saved}")


class CollectionOutput(ExitStack):
    """This context manager writes out the reviews of a collection.

    Each game goes to disk as it arrives, so that full reviews do not pile up in memory. `finish`
    then assembles the result.
    """

    def __init__(self, output: Output, collection: Collection) -> None:
        super().__init__()
        self._output, self._collection = output, collection
        self._games, self._sgf = self._spool(), self._spool()
        if output.path and output.kind == "html":
            self._pages = make_folder(output.path.with_name(f"{output.path.stem}-games"))
            for page in self._pages.glob("game-[0-9][0-9][0-9][0-9]*.html"):
                require_replaceable(page, PAGE_MARK)

    def add(self, origin: Origin, review: Review) -> None:
        output, number, page = self._output, len(self._collection.games) + 1, None
        if output.path and output.kind == "html":
            page = f"{self._pages.name}/game-{number:04}.html"
            html = review_html(review, f"../{quote(os.fsencode(output.path.name))}")
            write_atomic(output.path.parent / page, html)
        sgf = annotated_sgf(review) if output.kind == "sgf" else ""
        game = json.dumps({**asdict(origin), "report": page, **review.as_dict()})
        self._sgf.write(sgf)
        self._games.write(game + "\n")
        self._collection.add(origin, review, page and quote(os.fsencode(page)))

    def finish(self) -> None:
        output, saved = self._output, ""
        if output.kind == "html":
            saved = output.save([collection_html(self._collection)])
        elif output.kind:
            self._sgf.seek(0)
            saved = output.save(self._sgf if output.kind == "sgf" else self._json())
        if output.as_json:
            result_stream().writelines(self._json())
        else:
            print_result(collection_text(self._collection) + saved)

    def _json(self) -> Iterator[str]:
        yield self._output.json(self._collection.as_dict()).removesuffix("}") + ', "games": ['
        self._games.seek(0)
        for number, game in enumerate(self._games):
            yield ", " * (number > 0) + game.rstrip()
        yield "]}\n"

    def _spool(self) -> IO[str]:
        return self.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))
