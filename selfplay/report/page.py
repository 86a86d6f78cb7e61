"""This module writes a run's report, from nothing but the files in the run's folder."""

from pathlib import Path
from typing import Any

import numpy as np

from ytrain.boards import make_board
from ytrain.config.validation import build
from ytrain.drawing.picture import position_svg
from ytrain.errors import YtrainError
from ytrain.eval.figures import Chart, write_charts
from ytrain.eval.ladder.axes import AXES, Axis, Scale
from ytrain.eval.reports import render
from ytrain.metrics import Row, read_metrics
from ytrain.model import Model, load_model
from ytrain.rules import COLOUR_NAMES
from ytrain.selfplay.config import StrengthConfig
from ytrain.selfplay.report.charts import metric_charts, strength_chart
from ytrain.selfplay.report.verdict import Verdict, judge
from ytrain.selfplay.run.directory import RunDirectory, sample_games
from ytrain.snapshots import Best, best_snapshot
from ytrain.system.files import require_replaceable, write_atomic
from ytrain.system.process import say

REPORT_NAME = "report.html"
_MARK = b"<title>Training report: "
_RELOAD_SECONDS = 20
_GAMES_SHOWN = 6


def run_verdict(run: RunDirectory) -> Verdict:
    """Return the verdict on a run as it stands on disk."""
    return _verdict(run, run.saved_config() or {}, read_metrics(run.path))


def _verdict(run: RunDirectory, options: dict[str, Any], rows: list[Row]) -> Verdict:
    losses = options.get("learner", {}).get("losses", {})
    return judge(rows, bool(losses.get("value", 1)), run.has_overflowed)


def write_report(
    run: RunDirectory,
    out: Path,
    *,
    live: bool,
    with_files: bool,
    model: Model | None = None,
    axis: Axis = "minutes",
    scale: Scale = "linear",
) -> tuple[Verdict, Best | None]:
    """Write the report to the file `out`, and return its verdict and the best snapshot.

    A `live` page reloads itself. With `with_files`, the figures are also written in the folder
    `figures` beside it. `model` is the run's newest model, if the caller already has it.
    """
    if (options := run.saved_config()) is None:
        raise YtrainError(f"{run.path} is not a run directory")
    require_replaceable(out, _MARK)
    rows, strength = (
        read_metrics(run.path),
        build(StrengthConfig, options.get("strength"), "strength"),
    )
    if not all(AXES[axis].key in row for row in rows):
        say(f"The run did not record its {axis}, so the axis is minutes.")
        axis = "minutes"
    charts = [strength_chart(rows, axis, scale, vars(strength))]
    charts += metric_charts(rows, axis, scale, _source_of_games(options))
    no_map = None
    try:
        if rows:
            charts.append(_first_moves(model or load_model(run.model), strength.board))
    except YtrainError as error:  # The model may need a plug-in, or its board's file may have gone.
        no_map = str(error)
    drawn = [chart for chart in charts if chart]
    verdict, best = _verdict(run, options, rows), best_snapshot(run.path)
    games = [
        position_svg(game.position, width=270, caption=_result(game.board.name, game.winner))
        for file in run.game_files()[-1:]
        for game in sample_games(file, _GAMES_SHOWN)
    ]
    page = render(
        "run.html",
        name=run.path.resolve().name,
        reload_seconds=_RELOAD_SECONDS if live else None,
        last=rows[-1] if rows else None,
        verdict=verdict,
        best=best,
        plots={chart.name: chart.svg() for chart in drawn},
        no_map=no_map,
        games=games,
        with_files=with_files,
    )
    write_atomic(out, page)
    if with_files:
        write_charts(drawn, out.parent / "figures")
    return verdict, best


def _first_moves(model: Model, board: str) -> Chart:
    from ytrain.eval.solve.swap_map import swap_map
    from ytrain.eval.solve.swap_picture import swap_chart  # It imports Matplotlib, which is slow.

    found = swap_map(make_board(board, np.random.default_rng(0)), model, 0, 0, lambda *_: None)
    return swap_chart(found, f"step {model.training.get('step', 0):,} at 0 simulations")


def _source_of_games(options: dict[str, Any]) -> str:
    search, boards = options["search"], options["boards"]
    if options.get("data"):
        return "stored games"
    method = search.get("method", "gumbel")
    how = (
        f"at {search['simulations']} simulations"
        if method in ("gumbel", "puct")
        else f"by {method}"
    )
    return f"self-play {how} on boards of up to {boards['max_cells']} cells"


def _result(board: str, winner: int | None) -> str:
    return Path(board).name + ("" if winner is None else f": {COLOUR_NAMES[winner]} won")
