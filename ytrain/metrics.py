"""A run's metrics, which ladders read as well as training."""

import json
from pathlib import Path
from typing import Any

from ytrain.errors import YtrainError
from ytrain.system.files import user_path


def read_metrics(run: str | Path) -> list[dict[str, Any]]:
    """The rows of a run's metrics.jsonl, without any that a crash cut short."""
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
