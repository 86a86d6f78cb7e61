"""A review as one HTML file that needs no other."""

from ytrain.drawing.picture import MARK
from ytrain.eval.analysis import text
from ytrain.eval.analysis.findings import Review
from ytrain.eval.analysis.graph import graph_svg
from ytrain.eval.analysis.pictures import ADVICE, board_svg
from ytrain.eval.reports import render


def review_html(review: Review) -> str:
    shown = 2 * len(review.moves) or 1  # a puzzle opens on its answer
    pictures = {"board": board_svg(review, shown), "graph": graph_svg(review, shown)}
    return render(
        "review.html",
        review=review,
        words=text,
        shown=shown,
        advice=ADVICE,
        mistake=MARK,
        **pictures,
    )
