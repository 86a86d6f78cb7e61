"""This module finds the snapshots of a run, and the one that `RUN@best` or `RUN@STEP` names."""

import json
import math
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import safetensors

from ytrain.errors import YtrainError
from ytrain.metrics import comparable_readings, rating_of, read_metrics
from ytrain.system.process import say

# A run directory keeps its newest model in this file, and its snapshots in this folder.
NEWEST, SNAPSHOTS = "model.safetensors", "models"
_STEPS_SHOWN = 12


class Best(NamedTuple):
    """This is the step of a run's strongest snapshot, and the evidence for choosing it."""

    step: int
    evidence: str  # a phrase that can follow "according to"


def snapshot_path(run: Path, step: int) -> Path:
    return run / SNAPSHOTS / f"step-{step:09}.safetensors"


def run_snapshots(run: Path) -> list[Path]:
    """Return the paths of the models that a run saved as it trained, oldest first."""
    return sorted((run / SNAPSHOTS).glob("step-*.safetensors"))


def model_file(path: Path) -> Path:
    """Return the file that a path names, which may be a run, `RUN@best` or `RUN@STEP`.

    A file or folder whose own name has such an ending stands for itself.
    """
    named = re.fullmatch(r"(.*)@(best|\d{1,12})", str(path), re.IGNORECASE | re.DOTALL)
    if path.exists() or not named:
        return path / NEWEST if path.is_dir() else path
    run = Path(named[1])
    if not (files := _files_by_step(run)):
        raise YtrainError(f"{path} names a snapshot, but {run} is not a run that has any")
    if named[2].isdigit():
        step = int(named[2])
        if step not in files:
            nearest = sorted(sorted(files, key=lambda other: abs(other - step))[:_STEPS_SHOWN])
            steps = ", ".join(map(str, nearest))
            raise YtrainError(f"{run} has no snapshot at step {step}; the nearest are at {steps}")
        return files[step]
    if not (best := best_snapshot(run)):
        raise YtrainError(f"no snapshot of {run} has been rated; run `ytrain ladder` on it first")
    _say_once(f"{path} is the snapshot at step {best.step:,}, according to {best.evidence}.")
    return files[best.step]


def best_snapshot(run: Path) -> Best | None:
    """Return a run's strongest snapshot by its ladder, or else by its strength readings.

    The ladder is the run's own, or that of the sweep in which the run lies. The result is None if
    neither a ladder nor a reading has rated any snapshot.
    """
    files = _files_by_step(run)
    for folder in (run / "ladder", run.resolve().parent / "ladder"):
        if places := _places_on_ladder(folder, files):
            step = min(places, key=lambda step: (fmean(places[step]), -step))
            later = f", which rates no step after {max(places):,}" * (max(places) < max(files))
            return Best(step, f"the ladder in {folder}{later}")
    readings = [row for row in comparable_readings(read_metrics(run)) if row["step"] in files]
    if not readings:
        return None
    # The highest of many noisy ratings is partly luck, and later snapshots tend to be stronger. So
    # the latest one that is within about a standard error of the highest is chosen.
    ratings = {row["step"]: rating_of(row) for row in readings}
    errors = {
        s: (r.high - r.low) / 4 if math.isfinite(r.high - r.low) else 0 for s, r in ratings.items()
    }
    highest = max(rating.elo for rating in ratings.values())
    step = max(s for s, rating in ratings.items() if rating.elo + errors[s] >= highest)
    return Best(step, "the run's strength readings, as it has no ladder")


_say_once = cache(say)


def _files_by_step(run: Path) -> dict[int, Path]:
    """Return a run's snapshots and its newest model, which may be later than the last snapshot."""
    files = {int(path.stem[5:]): path for path in run_snapshots(run) if path.stem[5:].isdigit()}
    if (step := _header(run / NEWEST).get("training", {}).get("step")) is not None:
        files.setdefault(step, run / NEWEST)
    return files


def _header(path: Path) -> dict:
    """Return a model file's header, or an empty one if the file is missing or damaged."""
    errors = OSError, safetensors.SafetensorError, ValueError, KeyError
    with suppress(*errors), safetensors.safe_open(path, "numpy") as file:
        return dict(json.loads((file.metadata() or {})["ytrain"]))
    return {}


def _places_on_ladder(folder: Path, files: dict[int, Path]) -> dict[int, list[int]]:
    """Return each rated snapshot's place among the run's on each board, where 0 is the strongest.

    A rating counts only if it is of the weights that the run now has at that step. The result is
    empty unless at least two snapshots are rated.
    """
    places = defaultdict[int, list[int]](list)
    try:
        for board in json.loads((folder / "ladder.json").read_bytes())["boards"]:
            steps = [
                rating["step"]
                for rating in board["ratings"]
                if rating["status"] != "disconnected" and rating["step"] in files
                if f"/{_header(files[rating['step']]).get('digest')}/" in rating["identity"]
            ]
            for place, step in enumerate(dict.fromkeys(steps)):
                places[step].append(place)
    except (OSError, ValueError, KeyError, TypeError):  # There is no readable ladder.
        return {}
    return places if len(places) > 1 else {}
