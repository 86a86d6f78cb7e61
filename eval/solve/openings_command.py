"""This module implements `ytrain openings`. Its options are described in conf/openings.yaml."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ytrain.boards import make_board
from ytrain.config.options import load_options
from ytrain.config.ranges import Amount, Natural
from ytrain.errors import YtrainError
from ytrain.network.devices import Device, playing_on
from ytrain.system.files import make_folder, user_path, write_atomic
from ytrain.system.process import print_result

if TYPE_CHECKING:
    from ytrain.eval.solve.swap_map import SwapMap

_PROVABLE_CELLS, _PROOF_SECONDS = 50, 30


@dataclass(frozen=True)
class OpeningsOptions:
    board: str
    model: str
    sims: Natural
    seconds: Amount | None
    out: str | None
    device: Device
    seed: Natural
    plugins: tuple[str, ...]
    json: bool


def run(arguments: list[str]) -> None:
    options = load_options("openings", OpeningsOptions, arguments)
    kind = Path(options.out or "").suffix.lower()
    if options.out:
        if kind not in (".svg", ".pdf"):
            raise YtrainError(f"out must end in .svg or .pdf, not {options.out!r}")
        make_folder(user_path(options.out).parent)
    board, seconds = make_board(options.board, np.random.default_rng(options.seed)), options.seconds
    if seconds is None:
        seconds = _PROOF_SECONDS if board.num_cells <= _PROVABLE_CELLS else 0
    # These imports are slow, so they come after the checks for bad input.
    from ytrain.eval.progress import display
    from ytrain.eval.solve.swap_map import swap_map
    from ytrain.eval.solve.swap_picture import swap_chart
    from ytrain.model import load_model

    with playing_on(options.device), display("first moves") as progress:
        found = swap_map(board, load_model(options.model), options.sims, seconds, progress.update)
    columns = {"win_rates": found.win_rates.round(4), "swap": found.swaps, "proven": found.proven}
    result = {"board": board.name, "model": options.model, "sims": options.sims, "out": options.out}
    by_cell = {k: dict(zip(board.cell_names, v.tolist(), strict=True)) for k, v in columns.items()}
    print_result(json.dumps(result | by_cell) if options.json else _text(found))
    if options.out:
        method = f"{Path(options.model).name} at {options.sims:,} simulations"
        chart = swap_chart(found, method)
        write_atomic(options.out, chart.files("pdf")["pdf"] if kind == ".pdf" else chart.svg())
        if not options.json:
            print_result(f"\nWrote {options.out}")


def _text(found: "SwapMap") -> str:
    board = found.board
    lines = [f"First moves on {board.name}", "", "Black wins  Basis      White  Cells"]
    for cell in sorted(np.unique(found.alike).tolist(), key=lambda cell: -found.win_rates[cell]):
        basis = "proven" if found.proven[cell] else "estimated"
        names = " ".join(board.cell_names[other] for other in np.flatnonzero(found.alike == cell))
        action = "swaps" if found.swaps[cell] else "plays"
        lines.append(f"{found.percent(cell):9}%  {basis:11}{action}  {names}")
    if board.swapped(0) is None:
        lines.append("\nAn oblong Hex board has no swap.")
    return "\n".join(lines)
