"""This module reads a ladder's training runs: their snapshots, compute and options."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ytrain.config.files import flatten, has_chosen_name, read_config
from ytrain.errors import YtrainError
from ytrain.eval.players.entrants import Entrant, model_entrant
from ytrain.metrics import read_metrics
from ytrain.model import NEWEST, DamagedModel, Model, load_model, run_snapshots
from ytrain.system.files import user_path
from ytrain.system.process import say

Axis = Literal["minutes", "cpu", "flops", "positions"]

# Each axis maps to its key in `Model.training`, and to its label on a plot.
AXES: dict[str, tuple[str, str]] = {
    "minutes": ("minutes", "Training time (minutes)"),
    "cpu": ("cpu_seconds", "CPU time (seconds)"),
    "flops": ("flops", "FLOPs"),
    "positions": ("positions", "Positions stored"),
}
_NOT_THE_RECIPE = ("seed", "run_format", "wandb.", "plugins")


@dataclass(frozen=True)
class Run:
    name: str
    options: dict[str, Any]  # the run's options, by dotted key such as "learner.rate"
    snapshots: list[Entrant]  # the models to rate, oldest first


def find_runs(paths: Sequence[str | Path]) -> list[Path]:
    """Return the distinct run directories that the paths name.

    A folder that is not a run itself, such as a sweep's, stands for the runs directly inside it.
    """
    found: dict[Path, Path] = {}
    for folder in map(user_path, paths):
        inside = sorted(folder.iterdir()) if folder.is_dir() else []
        runs = [folder] if _model_files(folder) else list(filter(_model_files, inside))
        if not runs:
            raise YtrainError(f"{folder} is not a run directory that holds a model, or a sweep")
        found |= {run.resolve(): run for run in runs if run.resolve() not in found}
    return list(found.values())


def _model_files(folder: Path) -> list[Path]:
    """Return a run's snapshots and its newest model, which may be later than the last snapshot."""
    return (
        list(filter(Path.is_file, [*run_snapshots(folder), folder / NEWEST]))
        if folder.is_dir()
        else []
    )


def read_runs(folders: Sequence[Path], simulations: int, most: int) -> list[Run]:
    """Read each run with up to `most` of its models, which get `simulations` for each move."""
    runs, whole = [], [folder.resolve() for folder in folders]
    for folder in whole:
        name = os.path.relpath(folder, os.path.commonpath([other.parent for other in whole]))
        steps: dict[int, Path] = {}
        for path in _model_files(folder):
            try:
                steps.setdefault(load_model(path).training.get("step", 0), path)
            except DamagedModel as error:
                say(f"Left out of the ladder, as {error}.")
        if not steps:
            raise YtrainError(f"every model of the run {folder} is damaged")
        snapshots, paths = [], [steps[step] for step in sorted(steps)]
        for path in (paths[pick] for pick in spread(len(paths), most)):
            model = load_model(path)
            entrant, step = model_entrant(model, path.stem, simulations), model.training.get("step")
            label = f"{name}/" * (len(whole) > 1) + (
                entrant.name if step is None else f"step-{step}"
            )
            snapshots.append(
                replace(entrant, name=label, run=name, training=_training(model, folder))
            )
        compared = len(whole) > 1 and (folder / "config.yaml").is_file()
        options = _recipe(folder) if compared else {"run": name}
        runs.append(Run(name, options, snapshots))
    return runs


def _training(model: Model, folder: Path) -> dict[str, float]:
    """Return the model's record of its training, including the number of positions.

    Older models do not store that number, so it is then taken from their run's metrics.
    """
    if "positions" in model.training:
        return model.training
    counts = {0: 0} | {row["step"]: row.get("positions") for row in read_metrics(folder)}
    step = model.training.get("step", 0)
    return {**model.training, "positions": counts[max(s for s in counts if s <= step)]}


def _recipe(folder: Path) -> dict[str, Any]:
    """Return a run's options by dotted key, without those that do not tell groups of runs apart."""
    options = flatten(read_config(folder / "config.yaml"))
    return {key: value for key, value in options if not key.startswith(_NOT_THE_RECIPE)}


def group_runs(runs: Sequence[Run]) -> list[tuple[dict[str, Any], list[Run]]]:
    """Group the runs that differ only in their seed.

    Each group comes with its values of the options that tell the groups apart.
    """
    keys = dict.fromkeys(key for run in runs for key in run.options)
    # A run may lack an option because an older ytrain trained it, and that is no difference. But
    # some keys, such as an extra loss, exist only if the user adds them. Lacking one of those
    # free-form keys does count as a difference.
    differing = [
        key
        for key in keys
        if len(
            {
                json.dumps(run.options.get(key))
                for run in runs
                if key in run.options or key == "run" or has_chosen_name(key)
            }
        )
        > 1
    ]
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(json.dumps({key: run.options.get(key) for key in differing}), []).append(
            run
        )
    return [(json.loads(options), members) for options, members in groups.items()]


def usable_axis(runs: Sequence[Run], axis: Axis) -> Axis:
    """Return `axis`, or fall back to minutes if some run did not record that measure of compute."""
    if axis not in AXES:
        raise YtrainError(f"axis must be one of {', '.join(AXES)}, not {axis!r}")
    for run in runs:
        if axis != "minutes" and any(one.spent(AXES[axis][0]) is None for one in run.snapshots):
            say(f"The run {run.name} did not record its {axis}, so the axis is minutes.")
            return "minutes"
    return axis


def spread(count: int, most: int) -> list[int]:
    """Return up to `most` indices, in order, that are spread over a series of length `count`.

    The last index is chosen first, then 0, and then multiples of ever smaller powers of two. Most
    of them stay chosen as the series grows, so a later ladder on the same run can use stored games.
    Early indices win ties, since strength changes fastest early in a run.
    """
    between = sorted(range(1, count - 1), key=lambda i: -min(i & -i, count - 1 - i))
    return sorted({*[count - 1, 0, *between][:most]})
