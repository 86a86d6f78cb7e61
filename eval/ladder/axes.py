"""This module defines the measures of training compute, which plots have on their x-axis."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Axis = Literal["minutes", "cpu", "flops", "positions"]
Scale = Literal["linear", "log"]


class Measure(NamedTuple):
    key: str  # its name in the metrics and in `Model.training`
    label: str  # its label on a plot
    unit: str

    def amount(self, value: float) -> str:
        """Format a value of this measure, without its unit."""
        if value >= 1e9:
            return f"{value:.2e}"
        if self.key == "minutes":
            return f"{value:,.1f}" if value >= 1 else f"{value:.2f}"
        return f"{value:,.0f}"


AXES: dict[str, Measure] = {
    "minutes": Measure("minutes", "Training time (minutes)", "minutes"),
    "cpu": Measure("cpu_seconds", "CPU time (seconds)", "CPU seconds"),
    "flops": Measure("flops", "FLOPs", "FLOPs"),
    "positions": Measure("positions", "Positions stored", "positions"),
}


def label_compute(axes: "Axes", axis: Axis, scale: Scale) -> None:
    """Give a plot's x-axis its label and its scale."""
    axes.set_xlabel(AXES[axis].label)
    if scale == "log":
        from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

        axes.set_xscale("log", nonpositive="mask")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
