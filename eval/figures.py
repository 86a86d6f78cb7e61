"""This module writes a report's figures as PDF and PNG, with their data as CSV."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ytrain.errors import YtrainError
from ytrain.eval.reports import csv_text, figure_svg, new_figure
from ytrain.system.files import write_atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 150
_LIST = ".written-by-ytrain"  # lists the files in a folder of figures that may be replaced


class Chart(NamedTuple):
    """A chart is a figure that has not been drawn yet, together with the data that it shows."""

    name: str  # the name of its files, without their endings
    title: str
    size: tuple[float, float]  # the width and the height, in inches
    draw: Callable[["Figure"], None]
    rows: Sequence[dict[str, Any]]

    def svg(self) -> str:
        with new_figure(*self.size) as figure:
            self.draw(figure)
            return figure_svg(figure, self.title)

    def files(self, *kinds: str) -> dict[str, bytes]:
        """Return the figure in each of these formats, which are "pdf" and "png"."""
        files = {kind: io.BytesIO() for kind in kinds}
        with new_figure(*self.size) as figure:
            self.draw(figure)
            for kind, file in files.items():
                undated = {"CreationDate": None} if kind == "pdf" else None
                figure.savefig(file, format=kind, dpi=_DOTS_PER_INCH, metadata=undated)
                figure.set_layout_engine("none")  # The first format's layout serves for the rest.
        return {kind: file.getvalue() for kind, file in files.items()}


def write_charts(charts: Sequence[Chart], folder: Path) -> None:
    """Write each chart's three files, and delete the files of charts that no longer exist.

    Raises:
        YtrainError: If that would replace a file that ytrain did not write.
    """
    listed = (folder / _LIST).read_text().split() if (folder / _LIST).is_file() else []
    own = {path.name for path in folder.glob("*") if path.name in listed}
    names = {f"{chart.name}.{kind}" for chart in charts for kind in ("pdf", "png", "csv")}
    for path in (folder / name for name in sorted(names - own)):
        if path.exists():
            raise YtrainError(f"ytrain did not write {path}: move it, or choose another out=")
    for name in own - names:
        (folder / name).unlink()
    write_atomic(folder / _LIST, "\n".join(sorted(names)))
    for chart in charts:
        write_atomic(folder / f"{chart.name}.csv", csv_text(chart.rows))
        for kind, content in chart.files("pdf", "png").items():
            write_atomic(folder / f"{chart.name}.{kind}", content)
