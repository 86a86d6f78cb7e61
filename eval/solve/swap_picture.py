"""This module draws a swap map, which shows the value of each first move."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from ytrain.drawing.geometry import Drawing
from ytrain.eval.figures import Chart
from ytrain.eval.solve.swap_map import SwapMap

_COLOURS = colormaps["RdBu_r"]
_INCHES_A_CELL, _NARROWEST = 0.42, 5.0


def swap_chart(found: SwapMap, method: str) -> Chart:
    """Return the swap map as a figure.

    `method` goes in the legend, and says where the estimates come from.
    """
    drawing, name = Drawing(found.board), Path(found.board.name).name
    corner, extent = drawing.bounds(margin=0.3 if drawing.outlines else 0.8)
    scale = max(_INCHES_A_CELL, _NARROWEST / extent.max())
    width, height = extent * scale

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.set(xlim=corner[0] + [0, extent[0]], ylim=corner[1] + [extent[1], 0], aspect=1)
        axes.set_axis_off()
        figure.suptitle(f"First moves on {name}")
        axes.add_collection(LineCollection(drawing.lines, colors="#b5b5b5", lw=0.7, zorder=0))
        for side, line in enumerate(drawing.sides):
            is_whites = found.board.family == "hex" and side % 2
            axes.plot(*line.T, color="#c8c8c8" if is_whites else "#333", lw=2.5, zorder=0)
        for cell, (x, y) in enumerate(drawing.points):
            rate, radius = found.win_rates[cell], 0.93 * drawing.radii[cell]
            rim = ("black", 2.2) if found.swaps[cell] else ("#999", 0.4)
            fill = _COLOURS(0.1 + 0.8 * rate)
            axes.add_patch(Circle((x, y), radius, fc=fill, ec=rim[0], lw=rim[1]))
            axes.text(
                x,
                y,
                "WB"[round(rate)] if found.proven[cell] else str(found.percent(cell)),
                ha="center",
                va="center_baseline",
                size=min(62 * scale * radius, 14),
                color="white" if abs(rate - 0.5) > 0.37 else "black",
                weight="bold" if found.proven[cell] else "normal",
            )
        keys = {}
        if found.swaps.any():
            keys["White should swap"] = Line2D([], [], marker="o", mfc="none", mew=2, ms=11)
        if found.proven.any():
            keys["B, W: a proven win for Black, or White"] = Line2D([], [])
        if not found.proven.all():
            keys[f"Numbers: estimates by {method}"] = Line2D([], [])
        for key in keys.values():
            key.set(color="black", linestyle="none", markersize=10)
        figure.legend(keys.values(), keys, loc="outside lower center", frameon=False)
        shades = LinearSegmentedColormap.from_list("rates", _COLOURS(np.linspace(0.1, 0.9, 9)), 20)
        bar = figure.colorbar(
            ScalarMappable(Normalize(0, 100), shades), ax=axes, location="bottom", fraction=0.04
        )
        bar.set_label("Black's win rate without the swap (%)")
        assert bar.solids is not None
        bar.solids.set(rasterized=False, edgecolor="face")

    cells = zip(found.board.cell_names, found.win_rates.round(4).tolist(), strict=True)
    rows = [{"cell": cell, "black_win_rate": rate} for cell, rate in cells]
    size = max(width, _NARROWEST) + 0.3, height + 1.9
    return Chart("first-moves", f"The swap map of {name}", size, draw, rows)
