"""This module renders reports from the files in templates/, and sets up their plots."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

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
    "svg.fonttype": "none",  # Text is written as text, and not as outlines.
    "pdf.fonttype": 42,  # Journals ask for TrueType fonts.
    "svg.hashsalt": "ytrain",  # A fixed salt makes the same plot give the same file.
    "text.parse_math": False,  # A player's name may hold a $.
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
}

# templates/page.html puts this text near the start of every report. ytrain looks for it before
# overwriting a report, to check that the file is its own.
PAGE_MARK = b'<link rel="icon" href="data:,">'


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


@contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """Yield a figure of this size in inches, with ytrain's Matplotlib style and not the user's.

    The style applies only inside the `with` block, so call `figure_svg` there.
    """
    import matplotlib.style  # Matplotlib takes a second to load, so it is imported late.
    from matplotlib.figure import Figure

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # A glyph that Matplotlib's font lacks is harmless in SVG, whose text the viewer draws.
        warnings.filterwarnings("ignore", "Glyph")
        yield Figure((width, height), layout="constrained")


def figure_svg(figure: "Figure", title: str) -> str:
    """Return the figure as an `<svg>` element, which can go in an HTML page or in its own file."""
    text = io.StringIO()
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", metadata={**nothing, "Title": title})
    return '<svg role="img"' + text.getvalue().partition("<svg")[2]


def csv_text(rows: Sequence[dict[str, Any]]) -> str:
    """Return the rows as CSV, with a column for every key that any of them has."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows({key: _no_formula(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _no_formula(value: object) -> object:
    """Escape a name that starts like a formula, which a spreadsheet would otherwise run."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value
