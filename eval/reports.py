"""Reports from the files in templates/, and plots to put in them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import jinja2

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ytrain.eval"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_STYLE = {
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "ytrain",  # so that the same plot gives the same file
    "text.parse_math": False,  # a player's name may hold a $
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
}


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


@contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """In inches. It has our style whatever the user's is, and `figure_svg` belongs in the block."""
    import matplotlib.style  # it takes a second to load
    from matplotlib.figure import Figure

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the reader's fonts will draw the text
        yield Figure((width, height), layout="constrained")


def figure_svg(figure: "Figure", title: str) -> str:
    """An element that can stand in a page or alone."""
    text = io.StringIO()
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", metadata={**nothing, "Title": title})
    return '<svg role="img"' + text.getvalue().partition("<svg")[2]
