"""This module plots a ladder's ratings."""

import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ytrain.eval.figures import Chart
from ytrain.eval.ladder.axes import Scale, label_compute
from ytrain.eval.ladder.comparison import Comparison
from ytrain.eval.ladder.runs import spread
from ytrain.eval.ladder.standings import Rating, Standings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MODEL, _OTHER = "#1f6fb5", "#b3591a"
_WIDTH, _CURVE_HEIGHT, _ROW_HEIGHT = 8, 4.8, 0.3  # inches
_GROUP_COLOURS = (_MODEL, "#c2185b", "#2f8f4e", "#8e44ad", "#00838f", "#5d4037", "#555555")
_LABEL_GAP = 0.045  # the least gap between two labels, as a share of the panel's height


def elo_chart(boards: Sequence[Standings], scale: Scale) -> Chart:
    """Return a plot of the ratings, with one panel for each board from the top down."""
    shown = [[r for r in standings.ratings if r.status != "disconnected"] for standings in boards]
    curves = [bool(s.comparison) or sum(r.run is not None for r in s.ratings) > 1 for s in boards]
    heights = [
        _CURVE_HEIGHT if c else 1 + _ROW_HEIGHT * len(r) for c, r in zip(curves, shown, strict=True)
    ]

    def draw(figure: "Figure") -> None:
        panels = figure.subplots(len(boards), squeeze=False, height_ratios=heights)[:, 0]
        for axes, standings, ratings, curve in zip(panels, boards, shown, curves, strict=True):
            label = f"Elo against {short(standings.anchor)}"
            axes.set_title(short(standings.title, 40) + _search(standings), loc="left")
            if not curve:
                _by_player(axes, ratings, label)
                continue
            # An untrained model has had no compute, and so has no place on a log scale.
            snapshots = [r for r in ratings if r.run and (r.compute or scale == "linear")]
            snapshots.sort(key=lambda rating: rating.compute or 0)
            if standings.comparison:
                _by_group(axes, snapshots, standings.comparison)
            else:
                _by_compute(axes, snapshots)
            label_compute(axes, standings.axis, scale)
            _levels(axes, [rating for rating in ratings if rating.run is None], label)

    name = "elo-" + re.sub(r"[^A-Za-z0-9]+", "-", Path(boards[0].board).name)[:60]
    title = "Elo ratings, with 95% intervals"
    return Chart(name, title, (_WIDTH, sum(heights)), draw, rating_rows(boards))


def size_chart(boards: Sequence[Standings]) -> Chart:
    """Return a plot of a few players' Elo against the size of the board.

    Lines join only boards of one family, since the families differ in more than their size.
    """
    boards = sorted(boards, key=lambda standings: standings.cells)
    families = [standings.board.partition(":")[0] for standings in boards]
    players = [rating for rating in boards[-1].ratings if rating.status != "anchor"]
    names = [players[index].player for index in spread(len(players), len(_GROUP_COLOURS))]

    def draw(figure: "Figure") -> None:
        axes, keys = figure.subplots(), []
        for number, (name, colour) in enumerate(zip(names, _GROUP_COLOURS, strict=False)):
            # Each player is shifted a little, so that the intervals do not hide each other.
            shift = (number - (len(names) - 1) / 2) * (boards[-1].cells - boards[0].cells) / 90
            own = [next(r for r in standings.ratings if r.player == name) for standings in boards]
            points = list(zip(boards, own, families, strict=True))
            for family in set(families):
                line = [(s.cells + shift, rating.elo) for s, rating, f in points if f == family]
                axes.plot(*zip(*line, strict=True), color=colour)
            for standings, rating, _ in points:
                if rating.status != "disconnected":
                    _mark(axes, rating, standings.cells + shift, colour, upright=True)
            keys += axes.plot([], [], "o-", color=colour)
        axes.axhline(0, color=_OTHER, linestyle="--", linewidth=1)
        figure.legend(keys, map(short, names), loc="outside right upper", frameon=False)
        sizes = itertools.groupby(boards, lambda standings: standings.cells)
        ticks = {cells: ", ".join(short(s.board, 16) for s in same) for cells, same in sizes}
        labels = [f"{name} ({cells})" for cells, name in ticks.items()]
        axes.set_xticks(list(ticks), labels, rotation=40, ha="right")
        axes.set(xlabel="Board (cells)", ylabel=f"Elo against {short(boards[0].anchor)}")
        axes.set_title(f"Elo on each board{_search(boards[0])}", loc="left")
        axes.grid(axis="y")

    rows = rating_rows(boards)
    cells = {standings.board: standings.cells for standings in boards}
    rows = [{"cells": cells[row["board"]], **row} for row in rows]
    return Chart("board-sizes", "Elo against the board's size", (_WIDTH, _CURVE_HEIGHT), draw, rows)


def rating_rows(boards: Sequence[Standings]) -> list[dict[str, Any]]:
    """Return a row of data for each board and player."""
    return [{"board": s.board, **rating.as_dict()} for s in boards for rating in s.ratings]


def _search(standings: Standings) -> str:
    """Return the end of a title that states the snapshots' search. Other players' names show it."""
    return f", at {standings.simulations} simulations" if standings.simulations else ""


def _by_compute(axes: "Axes", snapshots: Sequence[Rating]) -> None:
    """Plot the Elo of one run's snapshots against their training compute."""
    if curve := [
        (r.compute or 0, r.elo, r.elo_low, r.elo_high) for r in snapshots if math.isfinite(r.elo)
    ]:
        times, elos, lows, highs = zip(*curve, strict=True)
        axes.fill_between(times, lows, highs, color=_MODEL, alpha=0.12, linewidth=0)
        axes.plot(times, elos, color=_MODEL)
    for rating in snapshots:
        _mark(axes, rating, rating.compute or 0, _MODEL, upright=True)


def _by_group(axes: "Axes", snapshots: Sequence[Rating], comparison: Comparison) -> None:
    """Plot each run as a line in its group's colour, with a ring on the model that is compared."""
    keys, names = [], [short(group.name, 70) for group in comparison.groups]
    for group, colour in zip(comparison.groups, itertools.cycle(_GROUP_COLOURS)):
        for run in group.runs:
            own = [rating for rating in snapshots if rating.run == run]
            places = [rating.compute or 0 for rating in own]
            axes.plot(places, [r.elo for r in own], ".-", color=colour, linewidth=1)
            for rating, place in zip(own, places, strict=True):
                if not math.isfinite(rating.elo):
                    _mark(axes, rating, place, colour, upright=True)
                if rating.player in group.models:
                    axes.plot(place, _level(rating), "o", color=colour, fillstyle="none", ms=12)
        keys += axes.plot([], [], ".-", color=colour)
    if comparison.at is not None:
        keys += axes.plot([], [], "o", color="#555", fillstyle="none", ms=12)
        names.append("compared")
    if not all(math.isfinite(rating.elo) for rating in snapshots):
        keys += axes.plot([], [], "v", color="#555", fillstyle="none")
        names.append("only a bound")
    axes.legend(keys, names, loc="upper left", bbox_to_anchor=(0, -0.15), frameon=False, ncols=2)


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
