"""This module implements the `ytrain export` and `ytrain board` commands."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ytrain.boards import Board, board_to_json, make_board
from ytrain.config.options import load_options
from ytrain.config.ranges import Natural
from ytrain.drawing.printable import Paper, fit_to_paper, sheet_pdf, sheet_svg
from ytrain.errors import YtrainError
from ytrain.system.files import user_path, write_atomic
from ytrain.system.process import print_result


@dataclass(frozen=True)
class ExportOptions:
    model: str
    out: str
    format: Literal["onnx", "site"]
    json: bool
    plugins: tuple[str, ...]
    seed: Natural | None


@dataclass(frozen=True)
class BoardOptions:
    board: str
    out: str
    paper: Paper
    labels: bool
    json: bool
    plugins: tuple[str, ...]
    seed: Natural | None


def export(arguments: list[str]) -> None:
    """Run `ytrain export`, which writes a model as an ONNX file or as a static site."""
    options = load_options("export", ExportOptions, arguments)
    from ytrain.export.onnx_file import export_onnx
    from ytrain.export.site import export_site
    from ytrain.model import load_model

    write = export_onnx if options.format == "onnx" else export_site
    path = write(load_model(options.model), user_path(options.out))
    result = {"model": options.model, "format": options.format, "path": str(path)}
    print_result(json.dumps(result) if options.json else f"Wrote {path}")


def board(arguments: list[str]) -> None:
    """Run `ytrain board`, which writes a board as JSON or as a printable SVG or PDF file."""
    options = load_options("board", BoardOptions, arguments)
    kind = Path(options.out).suffix.lower()
    if kind not in (".json", ".svg", ".pdf"):
        raise YtrainError(f"out must end in .json, .svg or .pdf, not {options.out!r}")
    made = make_board(options.board, np.random.default_rng(options.seed))
    if kind == ".json":
        write_atomic(options.out, _json_text(made))
    else:
        sheet = fit_to_paper(made, options.paper, options.labels)
        write_atomic(options.out, sheet_svg(sheet) if kind == ".svg" else sheet_pdf(sheet))
    result = {"board": made.name, "cells": made.num_cells, "path": options.out}
    said = f"Wrote {made.name}, with {made.num_cells:,} cells, to {options.out}"
    print_result(json.dumps(result) if options.json else said)


def _json_text(made: Board) -> str:
    """Format a board as JSON with one line for each cell or side, which suits editing by hand."""

    def spread(value: object) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(row)}" for row in value) + "\n  ]"

    rings = [[cell for cell in ring if cell >= 0] for ring in made.rings.tolist()]
    # Programs that run an exported model need `rings`, each cell's neighbours in order around it.
    data = board_to_json(made) | {"rings": rings}
    entries = (f'  "{key}": {spread(value)}' for key, value in data.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"
