"""`ytrain analyse`."""

import json
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ytrain.boards import make_board
from ytrain.boards.families import is_seedless
from ytrain.config.options import load_options
from ytrain.errors import YtrainError, require_range
from ytrain.network.devices import Device, playing_on
from ytrain.records import Record, read_record
from ytrain.rules import COLOUR_NAMES, EMPTY
from ytrain.system.files import make_folder, user_path, write_atomic

_STONES_TO_SUSPECT_Y = 8  # fewer fall inside the triangle by chance too often


@dataclass(frozen=True)
class AnalyseOptions:
    file: str
    game: int
    board: str | None
    swap: bool | None
    to_move: Literal["black", "white"] | None
    model: str
    sims: int
    out: str | None
    seed: int
    device: Device
    json: bool
    plugins: tuple[str, ...]


def run(arguments: list[str]) -> None:
    options = load_options("analyse", AnalyseOptions, arguments)
    require_range("sims", options.sims, 0)
    require_range("seed", options.seed, 0)
    record = _record(options)
    out = _writable(options.out, options.file) if options.out else None
    # Bad input is refused before the search's libraries take their time to load.
    from ytrain.eval.analysis.page import review_html
    from ytrain.eval.analysis.review import review_game
    from ytrain.eval.progress import display

    with playing_on(options.device), display("moves") as progress:
        review = review_game(
            record,
            options.model,
            options.sims,
            swap=options.swap,
            seed=options.seed,
            on_move=lambda done: progress.update(done, len(record.moves), "analysing"),
        )
    result = json.dumps({**review.as_dict(), "model": options.model, "out": out and str(out)})
    print(result if options.json else review)
    if out:
        write_atomic(out, result + "\n" if out.suffix.lower() == ".json" else review_html(review))
        if not options.json:
            print(f"\nWrote {out}")


def _record(options: AnalyseOptions) -> Record:
    if options.board and is_seedless(options.board):
        raise YtrainError(f"board={options.board} needs the game's seed, as in {options.board}:7")
    board = make_board(options.board) if options.board else None
    record = read_record(options.file, board, options.game)
    if board is None and _may_be_y(record):
        triangle = record.board.name.replace("hex", "triangle")
        print(f"Read as Hex. If this is HexGui's Y, add board={triangle}.", file=sys.stderr)
    if options.to_move in (None, COLOUR_NAMES[record.position.to_move]):
        return record
    turned = replace(record.position, to_move=1 - record.position.to_move, moves=(), pie=False)
    return replace(record, position=turned)


def _may_be_y(record: Record) -> bool:
    """HexGui marks its games of Y as Hex, but they keep to one half of the rhombus."""
    columns, rows = record.board.shape or (0, 0)
    if record.board.family != "hex" or columns != rows or record.position.winner is not None:
        return False
    y, x = np.divmod(np.flatnonzero(record.position.stones != EMPTY), columns)
    return len(x) >= _STONES_TO_SUSPECT_Y and bool((x <= y).all())


def _writable(out: str, source: str) -> Path:
    """Checked now, so that a long search is not wasted."""
    path = user_path(out)
    if path.is_dir() or not path.suffix:
        path /= "report.html"
    if path.suffix.lower() not in (".html", ".htm", ".json"):
        raise YtrainError(f"out must be a folder, or end in .html or .json, not {out!r}")
    if path.resolve() == user_path(source).resolve():
        raise YtrainError(f"out={out} would replace the record")
    if not os.access(make_folder(path.parent), os.W_OK):
        raise YtrainError(f"cannot write {path}: permission denied")
    return path
