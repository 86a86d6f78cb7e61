"""This module gives options their ranges, as in `batch: Annotated[int, within(1, 65536)]`."""

from typing import Annotated, Any

from pydantic import Field

from ytrain.errors import HUGE


def within(low: float, high: float | None = None) -> Any:
    """Return the annotation that limits an option to a range, which includes both of its ends."""
    return Field(ge=low, le=high)


Share = Annotated[float, within(0, 1)]
Amount = Annotated[float, within(0, HUGE)]
Natural = Annotated[int, within(0)]
Positive = Annotated[int, within(1)]
