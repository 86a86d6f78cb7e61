"""This module reads a ladder's training runs: their snapshots, compute and options."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ytrain.config.files import flatten, has_chosen_name, read_config
from ytrain.errors import YtrainError
from ytrain.eval.ladder.axes import AXES, Axis
from ytrain.eval.ladder.equal_compute import comparable_models
from ytrain.eval.players.entrants import Entrant, model_entrant, spent
from ytrain.metrics import read_metrics
from ytrain.model import DamagedModel, Model, load_model
from ytrain.snapshots import NEWEST, run_snapshots
from ytrain.system.files import user_path
from ytrain.system.process import say

_NOT_THE_RECIPE = ("seed", "run_format", "wandb.", "plugins")


class Compared(NamedTuple):
    """This is the model by which a run is compared with others."""

    model: Entrant
    compute: float  # the model's compute, without any that all the runs inherited


@dataclass(frozen=True)
class Run:
    name: str
    options: dict[str, Any]  # the run's options, by dotted key such as "learner.rate"
    snapshots: list[Entrant]  # the models to rate, oldest first
    compared: Compared | None  # None if the runs have no models at about equal compute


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


def read_runs(
    folders: Sequence[Path], simulations: int, most: int, axis: Axis
) -> tuple[list[Run], Axis]:
    """Read each run with up to `most` of its models, which get `simulations` for each move.

    The models by which the runs can be compared at equal compute are always among those read. The
    axis that is returned falls back to minutes if some run did not record `axis`.
    """
    whole = [folder.resolve() for folder in folders]
    names = [
        os.path.relpath(f, os.path.commonpath([other.parent for other in whole])) for f in whole
    ]
    saved = list(map(_saved_models, whole))
    axis = _usable_axis(dict(zip(names, saved, strict=True)), axis)
    # Compute that all the runs inherited from a parent model would make any two models look alike.
    key = AXES[axis].key
    trainings = [training for models in saved for training in models.values()]
    inherited = min(((spent(t, key) or 0) - (t.get(key) or 0) for t in trainings), default=0)
    computes = [
        [(spent(t, key) or 0) - inherited if t.get("step") else 0 for t in s.values()]
        for s in saved
    ]
    picks = comparable_models(computes) if len(whole) > 1 else None
    runs = []
    for number, (folder, name, models) in enumerate(zip(whole, names, saved, strict=True)):
        chosen, paths = spread(len(models), most), list(models)
        if picks and picks[number] not in chosen:
            chosen = sorted({*spread(len(models), most - 1), picks[number]})
        snapshots = {}
        for index in chosen:
            entrant = model_entrant(load_model(paths[index]), paths[index].stem, simulations)
            training = models[paths[index]]
            label = f"step-{training['step']}" if "step" in training else entrant.name
            label = f"{name}/" * (len(whole) > 1) + label
            snapshots[index] = replace(entrant, name=label, run=name, training=training)
        has_recipe = len(whole) > 1 and (folder / "config.yaml").is_file()
        options = _recipe(folder) if has_recipe else {"run": name}
        compared = (
            Compared(snapshots[picks[number]], computes[number][picks[number]]) if picks else None
        )
        runs.append(Run(name, options, list(snapshots.values()), compared))
    return runs, axis


def _saved_models(folder: Path) -> dict[Path, dict[str, float]]:
    """Return each intact model's file, oldest first, with the model's record of its training."""
    steps: dict[int, tuple[Path, dict[str, float]]] = {}
    for path in _model_files(folder):
        try:
            training = _training(load_model(path), folder)
            steps.setdefault(int(training.get("step", 0)), (path, training))
        except DamagedModel as error:
            say(f"Left out of the ladder, as {error}.")
    if not steps:
        raise YtrainError(f"every model of the run {folder} is damaged")
    return dict(steps[step] for step in sorted(steps))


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


def _usable_axis(runs: dict[str, dict[Path, dict[str, float]]], axis: Axis) -> Axis:
    """Return `axis`, or fall back to minutes if some run did not record that measure of compute."""
    if axis not in AXES:
        raise YtrainError(f"axis must be one of {', '.join(AXES)}, not {axis!r}")
    for name, models in runs.items():
        if axis != "minutes" and any(spent(t, AXES[axis].key) is None for t in models.values()):
            say(f"The run {name} did not record its {axis}, so the axis is minutes.")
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
