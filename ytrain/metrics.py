"""This module reads a training run's metrics, and the strength readings among them."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ytrain.errors import YtrainError
from ytrain.system.files import user_path

Row = dict[str, Any]


def read_metrics(run: str | Path) -> list[Row]:
    """Return the rows of a run's metrics.jsonl, leaving out any that a crash cut short.

    Args:
        run: The run directory.

    Returns:
        A dict for each row, in the order of the file. The list is empty if the run has not written
        any metrics.

    Raises:
        YtrainError: If the directory does not exist.

    Example:
        >>> from pathlib import Path
        >>> Path("demo").mkdir()
        >>> _ = Path("demo/metrics.jsonl").write_text('{"step": 100, "loss": 2.5}')
        >>> ytrain.read_metrics("demo")
        [{'step': 100, 'loss': 2.5}]
    """
    path, rows = user_path(run) / "metrics.jsonl", []
    if not path.parent.is_dir():
        raise YtrainError(f"there is no run directory {path.parent}")
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict) and "step" in row:
            rows.append(row)
    return rows


class Estimate(NamedTuple):
    """This is an Elo rating or gap with its 95% interval, of which one end may be infinite."""

    elo: float
    low: float
    high: float

    @classmethod
    def read(cls, row: Row, key: str) -> "Estimate":
        """Return the estimate that `as_metrics` put in a row."""
        return cls(row[key], row.get(f"{key}_low", -math.inf), row.get(f"{key}_high", math.inf))

    def as_metrics(self, key: str) -> dict[str, float]:
        """Return the finite values, under the names `KEY`, `KEY_low` and `KEY_high`."""
        named = zip((key, f"{key}_low", f"{key}_high"), self, strict=True)
        return {name: round(value, 1) for name, value in named if math.isfinite(value)}


def comparable_readings(rows: Sequence[Row]) -> list[Row]:
    """Return the rows that have a strength reading taken under the same options as the last one."""
    readings = [row for row in rows if "strength_elo" in row]
    return [r for r in readings if r.get("strength_scale") == readings[-1].get("strength_scale")]


def rating_of(reading: Row) -> Estimate:
    """Return a reading's rating. In an older run, that is its result against the fixed opponent."""
    return Estimate.read(reading, "rating" if "rating" in reading else "strength_elo")
