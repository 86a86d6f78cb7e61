"""This module plots a ladder's ratings."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ytrain.eval.ladder.comparison import Comparison
from ytrain.eval.ladder.runs import AXES, Axis
from ytrain.eval.ladder.standings import Rating, Standings
from ytrain.eval.reports import figure_svg, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MODEL, _OTHER = "#1f6fb5", "#b3591a"
_WIDTH, _CURVE_HEIGHT, _ROW_HEIGHT = 8, 4.4, 0.3  # inches
_GROUP_COLOURS = (_MODEL, "#c2185b", "#2f8f4e", "#8e44ad", "#00838f", "#5d4037", "#555555")
_LABEL_GAP = 0.045  # the least gap between two labels, as a share of the panel's height


def elo_svg(boards: Sequence[Standings]) -> str:
    """Return an SVG plot of the ratings, with one panel for each board from the top down."""
    shown = [[r for r in standings.ratings if r.status != "disconnected"] for standings in boards]
    curves = [bool(s.comparison) or sum(r.run is not None for r in s.ratings) > 1 for s in boards]
    heights = [
        _CURVE_HEIGHT if c else 0.7 + _ROW_HEIGHT * len(r)
        for c, r in zip(curves, shown, strict=True)
    ]
    with new_figure(_WIDTH, sum(heights)) as figure:
        panels = figure.subplots(len(boards), squeeze=False, height_ratios=heights)[:, 0]
        for axes, standings, ratings, curve in zip(panels, boards, shown, curves, strict=True):
            label = f"Elo on {short(standings.board, 20)}, against {short(standings.anchor, 20)}"
            if not curve:
                _by_player(axes, ratings, label)
                continue
            if standings.comparison:
                _by_group(axes, standings.comparison)
            else:
                _by_compute(axes, ratings, standings.axis)
            _levels(axes, [rating for rating in ratings if rating.run is None], label)
        return figure_svg(figure, "Elo ratings, with 95% intervals")


def _by_compute(axes: "Axes", ratings: Sequence[Rating], axis: Axis) -> None:
    """Plot the Elo of one run's snapshots against their training compute."""
    timed = sorted(((r.compute or 0, r) for r in ratings if r.run), key=lambda t: t[0])
    in_hours = axis == "minutes" and any(minutes > 180 for minutes, _ in timed)
    label, per_unit = ("Training time (hours)", 60) if in_hours else (AXES[axis][1], 1)
    if curve := [
        (t / per_unit, r.elo, r.elo_low, r.elo_high) for t, r in timed if math.isfinite(r.elo)
    ]:
        times, elos, lows, highs = zip(*curve, strict=True)
        axes.fill_between(times, lows, highs, color=_MODEL, alpha=0.12, linewidth=0)
        axes.plot(times, elos, color=_MODEL)
    for compute, rating in timed:
        _mark(axes, rating, compute / per_unit, _MODEL, upright=True)
    axes.set_xlabel(label)


def _by_group(axes: "Axes", comparison: Comparison) -> None:
    """Plot each group's mean Elo against compute, with a band that spans its runs."""
    for group, colour in zip(comparison.groups, itertools.cycle(_GROUP_COLOURS)):
        first, last = max(x[0] for x, _ in group.curves), min(x[-1] for x, _ in group.curves)
        places = np.unique(
            np.concatenate([x for x, _ in group.curves]).clip(min(first, last), last)
        )
        elos = np.array([np.interp(places, *curve) for curve in group.curves])
        axes.fill_between(places, elos.min(0), elos.max(0), color=colour, alpha=0.15, linewidth=0)
        axes.plot(places, elos.mean(0), color=colour, label=short(group.name, 70))
        for curve in group.curves:
            axes.plot(*curve, ".", color=colour, markersize=4)
    axes.axvline(comparison.at, color="#999", linestyle=":", linewidth=1, label="compared here")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    axes.set_xlabel(AXES[comparison.axis][1])


def _levels(axes: "Axes", ratings: Sequence[Rating], label: str) -> None:
    """Draw a labelled horizontal line for each player that is not a snapshot of a run."""
    others = sorted(ratings, key=_level, reverse=True)
    right = axes.get_xlim()[1]
    for rating in others:
        axes.axhline(_level(rating), color=_OTHER, linestyle="--", linewidth=1)
        if rating.status != "anchor":
            _mark(axes, rating, right, _OTHER, upright=True)
    (bottom, top), height = axes.get_ylim(), math.inf
    for rating in others:
        height = min((_level(rating) - bottom) / (top - bottom), height - _LABEL_GAP)
        name = short(rating.player, 19)
        axes.text(1.01, height, name, color=_OTHER, va="center", transform=axes.transAxes)
    axes.set(ylabel=label, axisbelow=True)
    axes.grid(axis="y")


def _by_player(axes: "Axes", ratings: Sequence[Rating], label: str) -> None:
    """Plot each player's Elo and interval on a row of its own."""
    for place, rating in enumerate(ratings):
        _mark(axes, rating, place, _MODEL, upright=False)
    axes.set_yticks(range(len(ratings)), [short(rating.player) for rating in ratings])
    axes.set(xlabel=label, ylim=(len(ratings) - 0.5, -0.5), axisbelow=True)
    axes.grid(axis="x")


def _mark(axes: "Axes", rating: Rating, place: float, colour: str, upright: bool) -> None:
    """Draw a rating as a dot on a line that spans its interval.

    A rating that has only a lower or an upper bound is drawn as a triangle at that bound, pointing
    to the side on which the rating lies. Elo runs up the vertical axis if `upright` is set, and
    `place` is the other coordinate.
    """

    def draw(elos: list[float], marker: str, face: str) -> None:
        line = ([place] * len(elos), elos) if upright else (elos, [place] * len(elos))
        axes.plot(*line, color=colour, marker=marker, markerfacecolor=face, linewidth=1.2)

    if math.isfinite(rating.elo):
        draw([rating.elo_low, rating.elo_high], "", colour)
        draw([rating.elo], "o", colour)
    else:
        draw([_level(rating)], ("v^" if upright else "<>")[math.isfinite(rating.elo_low)], "white")


def _level(rating: Rating) -> float:
    """Return the Elo at which to draw a rating, which is its estimate or else its finite bound."""
    return next(v for v in (rating.elo, rating.elo_low, rating.elo_high) if math.isfinite(v))


def short(name: str, most: int = 24) -> str:
    """Shorten a name to `most` characters. The end is kept, because that is where paths differ."""
    return name if len(name) <= most else f"…{name[1 - most :]}"
