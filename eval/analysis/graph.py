"""This module plots Black's win rate through a game."""

from xml.etree import ElementTree

from ytrain.drawing.picture import MARK
from ytrain.eval.analysis.findings import Review
from ytrain.eval.analysis.pictures import ADVICE, frames
from ytrain.eval.analysis.text import colour_name, mark, percent
from ytrain.eval.reports import figure_svg, new_figure

_GREY = "#808080"  # This grey is legible on both a light page and a dark one.


def graph_svg(review: Review, shown: int | None = None) -> str:
    """Return an SVG graph of Black's win rate after each move, with the mistakes marked.

    If `shown` gives a frame of the report (see pictures.py), the graph also gets a cursor at that
    frame, and areas that the reader can click.
    """
    rates = [opinion.black_win_rate for opinion in frames(review)[::2]]
    last = max(len(review.moves), 1)
    with new_figure(6.7, 2) as figure:
        figure.set_facecolor("none")
        axes = figure.subplots()
        axes.fill_between([*range(len(rates)), last], [*rates, rates[-1]], color="#45423e", lw=0)
        axes.axhline(0.5, color="#999", linestyle="--", linewidth=1)
        for move in review.moves:
            if sign := mark(review, move):
                axes.plot(
                    move.number,
                    rates[move.number],
                    "o",
                    color=MARK,
                    ms=3 + 3 * len(sign),
                    clip_on=False,
                )
        axes.set(xlim=(0, last), ylim=(0, 1), facecolor="#f1efe9")
        axes.set_yticks((0, 0.5, 1), map(percent, (0, 0.5, 1)))
        axes.locator_params("x", integer=True)
        axes.tick_params(colors=_GREY)
        axes.spines[:].set(visible=True, color="#999")
        for number in range(0 if shown is None else len(rates)):
            axes.axvline(number, color=ADVICE, gid=f"cursor-{number}", clip_on=False, zorder=3)
            axes.axvspan(number - 0.5, number + 0.5, alpha=0, gid=f"move-{number}", zorder=4)
        svg = figure_svg(figure, "Black's win rate after each move")
    return svg if shown is None else _with_controls(svg, review, shown)


def _with_controls(svg: str, review: Review, shown: int) -> str:
    """Give the cursors and clickable areas the attributes that the report's script looks for."""
    root = ElementTree.fromstring(svg)
    root.set("class", "graph")
    tips = ["Start", *(f"{m.number}. {colour_name(m.colour)} {m.name}" for m in review.moves)]
    for shape in list(root.iter()):
        shape.tag = shape.tag.rpartition("}")[2]  # HTML does not use XML namespaces.
        shape.attrib = {name.rpartition("}")[2]: value for name, value in shape.items()}
        kind, _, number = shape.get("id", "").partition("-")
        if kind == "cursor":
            first = 2 * int(number)
            shape.attrib |= {"data-first": str(first), "data-last": str(first + 1)}
            shape.attrib |= {} if first <= shown <= first + 1 else {"hidden": ""}
        elif kind == "move":
            shape.attrib |= {"data-go": str(2 * int(number)), "pointer-events": "all"}
            ElementTree.SubElement(shape, "title").text = tips[int(number)]
    return ElementTree.tostring(root, "unicode")
