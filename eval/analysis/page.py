"""This module renders the HTML report of a game, and the page that links a collection's reports."""

from ytrain.drawing.picture import MARK
from ytrain.eval.analysis import collection_text, text
from ytrain.eval.analysis.collection import Collection
from ytrain.eval.analysis.findings import Review
from ytrain.eval.analysis.graph import graph_svg
from ytrain.eval.analysis.pictures import ADVICE, board_svg
from ytrain.eval.reports import render


def review_html(review: Review, index: str | None = None) -> str:
    """Return a review as one self-contained HTML page.

    If the game belongs to a collection, `index` is the URL of the collection's page.
    """
    # The page opens on the frame after the last move (see pictures.py). If the record has no moves,
    # as in a puzzle, it opens on frame 1, which shows the moves that Ginny recommends.
    shown = 2 * len(review.moves) or 1
    pictures = {"board": board_svg(review, shown), "graph": graph_svg(review, shown)}
    return render(
        "review.html",
        review=review,
        words=text,
        shown=shown,
        index=index,
        advice=ADVICE,
        mistake=MARK,
        **pictures,
    )


def collection_html(collection: Collection) -> str:
    return render("collection.html", collection=collection, words=collection_text)
