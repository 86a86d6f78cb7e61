"""This module plots a run's metrics against its compute."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ytrain.eval.figures import Chart
from ytrain.eval.ladder.axes import AXES, Axis, Scale, label_compute
from ytrain.metrics import Row, comparable_readings, rating_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOUR, _OPPONENT = "#1f6fb5", "#b3591a"
_WIDTH, _ROW_HEIGHT = 8, 2.3  # inches
_MOST_POINTS = 50  # a longer series is drawn as the means of this many runs of rows
_HEALTH = ("gradient_norm", "policy_entropy", "search_kl", "black_share")
_THROUGHPUT = ("games_per_second", "positions_per_second", "mean_cells", "learner_waits")


def metric_charts(rows: Sequence[Row], axis: Axis, scale: Scale, search: str) -> list[Chart]:
    """Return the charts of the losses, the health and the throughput, where the rows have them.

    `search` says how the run's games were played, as in "self-play at 24 simulations".
    """
    keys = {key: None for row in rows for key in row}
    losses = [key for key in keys if key.endswith("_loss") or key == "held_out_accuracy"]
    groups = {"Losses": losses, "Health": _HEALTH, "Throughput": _THROUGHPUT}
    present = {title: [key for key in own if key in keys] for title, own in groups.items()}
    return [_panels(title, search, own, rows, axis, scale) for title, own in present.items() if own]


def strength_chart(rows: Sequence[Row], axis: Axis, scale: Scale, options: Row) -> Chart | None:
    """Return the chart of the strength readings, if there are any. `options` are `strength.*`."""
    readings, key = comparable_readings(rows), AXES[axis].key
    if not readings:
        return None
    places, ratings = [row[key] for row in readings], list(map(rating_of, readings))

    def draw(figure: "Figure") -> None:
        _lay_out(figure, top=0.4)
        axes = figure.subplots()
        axes.axhline(0, color=_OPPONENT, linestyle="--", linewidth=1)
        axes.plot(places, [rating.elo for rating in ratings], color=_COLOUR, linewidth=1)
        ends = [[e if math.isfinite(e) else r.elo for e in (r.low, r.high)] for r in ratings]
        axes.vlines(places, *zip(*ends, strict=True), color=_COLOUR, linewidth=1.2)
        markers = ["o^v"[(math.isinf(r.high) - math.isinf(r.low))] for r in ratings]
        for marker in set(markers):
            own = [
                (x, r.elo) for x, r, m in zip(places, ratings, markers, strict=True) if m == marker
            ]
            face = _COLOUR if marker == "o" else "white"
            axes.plot(*zip(*own, strict=True), marker, color=_COLOUR, markerfacecolor=face)
        title = f"Strength on {options['board']}, at {options['simulations']} simulations"
        axes.set_title(title, loc="left", y=1)
        axes.set_ylabel(f"Elo against {options['opponent']}")
        axes.grid(axis="y")
        label_compute(axes, axis, scale)

    shown = ("step", key, "strength_", "earlier_", "rating")
    data = [
        {k: v for k, v in row.items() if k in shown or k.startswith(shown[2:])} for row in readings
    ]
    return Chart("strength", "Strength, with 95% intervals", (_WIDTH, 3.6), draw, data)


def _lay_out(figure: "Figure", top: float) -> None:
    """Give a figure fixed margins, with `top` inches above its panels.

    An automatic layout would double the time that a run spends on its report.
    """
    height = figure.get_figheight()
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.1, 0.55 / height, 0.98, 1 - top / height, wspace=0.22, hspace=0.6)


def _panels(
    title: str, search: str, keys: list[str], rows: Sequence[Row], axis: Axis, scale: Scale
) -> Chart:
    """Return a chart that has a small panel for each of these metrics."""
    compute, lines = AXES[axis].key, math.ceil(len(keys) / 2)

    def draw(figure: "Figure") -> None:
        _lay_out(figure, top=0.7)
        figure.suptitle(f"{title}, in {search}", x=0.1, ha="left")
        for number, key in enumerate(keys):
            points = np.array([(row[compute], row[key]) for row in rows if key in row], float)
            parts = np.array_split(points, min(len(points), _MOST_POINTS))
            axes = figure.add_subplot(lines, 2, number + 1)
            axes.plot(
                *np.transpose([part.mean(0) for part in parts]), ".-", color=_COLOUR, ms=2, lw=1
            )
            axes.set_title(key, loc="left", fontsize=10, y=1)
            axes.locator_params(nbins=4)
            axes.grid(axis="y")
            label_compute(axes, axis, scale)

    data = [{key: row[key] for key in ("step", compute, *keys) if key in row} for row in rows]
    return Chart(title.lower(), title, (_WIDTH, 0.3 + _ROW_HEIGHT * lines), draw, data)
