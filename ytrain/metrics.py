"""This module reads a training run's metrics, which both training and ladders use."""

import json
from pathlib import Path
from typing import Any

from ytrain.errors import YtrainError
from ytrain.system.files import user_path


def read_metrics(run: str | Path) -> list[dict[str, Any]]:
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
