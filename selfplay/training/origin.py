"""This module keeps the record of where a run's models come from, which `ytrain info` prints.

Model files are passed around, so the record names files and folders without the paths to them.
"""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from ytrain.boards.families import is_builtin
from ytrain.model import Model
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.snapshots import NEWEST, SNAPSHOTS
from ytrain.version import commit, version

_MOST_PARENTS = 200


class Origin:
    """An origin lists the boards, models and data sets that a run has learnt from so far."""

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        """Start an empty record, or continue one that `as_dict` returned."""
        saved = deepcopy(saved or {})
        self._boards: dict[str, list[int]] = saved.get("boards", {})
        self._parents: list[dict[str, Any]] = saved.get("parents", [])

    def add_model(self, role: str, name: str, model: Model | None) -> None:
        """Add a model that the run learns from as its `init` or `teacher`, with its own parents.

        `model` is None if only its name is known.
        """
        path = Path(name)
        # Every run has files of the same names, so the run's own name is kept too.
        parts = path.parts[-3:] if path.parent.name == SNAPSHOTS else path.parts[-1:]
        parts = path.parts[-2:] if path.name == NEWEST else parts
        own: dict[str, Any] = {"role": role, "name": "/".join(parts), "generation": 1}
        older = model.origin.get("parents", []) if model else []
        if model:
            steps = model.training.get("total_steps", model.training.get("step"))
            own |= {"digest": model.digest, "steps": steps}
        if own not in self._parents:
            self._parents += [own, *(p | {"generation": p["generation"] + 1} for p in older)]

    def add_data(self, source: str, makers: Sequence[str]) -> None:
        """Add a source of stored games. `makers` has the digests of the models that played them."""
        own = {"role": "data", "name": Path(source).name, "made_by": [*makers], "generation": 1}
        if own not in self._parents:
            self._parents.append(own)

    def add_games(self, games: Sequence[Trajectory]) -> None:
        """Widen each family's range of sizes to include the boards of these games."""
        for game in games:
            family = game.board.partition(":")[0] if is_builtin(game.board) else "file"
            cells = len(game.neighbours)
            low, high = self._boards.get(family, (cells, cells))
            self._boards[family] = [min(low, cells), max(high, cells)]

    def as_dict(self) -> dict[str, Any]:
        boards, parents = dict(sorted(self._boards.items())), self._parents[:_MOST_PARENTS]
        return {"version": version(), "commit": commit(), "boards": boards, "parents": parents}
