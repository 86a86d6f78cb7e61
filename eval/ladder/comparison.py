"""This module compares groups of training runs at equal compute."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ytrain.errors import YtrainError
from ytrain.eval.ladder.participants import Participants
from ytrain.eval.ladder.runs import AXES, Axis, Run, group_runs
from ytrain.eval.ratings.bradley_terry import Tallies
from ytrain.eval.ratings.elo import rounded
from ytrain.eval.ratings.seeds import Gap, common_scale, recipe_gap

Groups = list[tuple[dict[str, Any], list[Run]]]

_UNITS = {"minutes": "minutes", "cpu": "CPU seconds", "flops": "FLOPs", "positions": "positions"}


@dataclass(frozen=True)
class Group:
    """A group holds runs that differ only in their seed.

    `elo` is the group's lead over the baseline, which is the group that all are compared with.
    """

    options: dict[str, Any]
    runs: list[str]
    elo: float
    elo_low: float
    elo_high: float
    # Each run has two lists: the compute spent on each of its saved models, and their ratings.
    curves: list[tuple[list[float], list[float]]]

    @property
    def name(self) -> str:
        return (
            " ".join(f"{key}={_shown(value)}" for key, value in self.options.items()) or "all runs"
        )

    def cells(self) -> list[str]:
        """Return the group's row in `Comparison.table`."""
        gap = f"{round(self.elo):+}" if math.isfinite(self.elo) else "?"
        known = math.isfinite(self.elo_low)
        interval = f"{round(self.elo_low):+} to {round(self.elo_high):+}" if known else "?"
        verdict = "stronger" if self.elo_low > 0 else "weaker" if self.elo_high < 0 else "undecided"
        return [self.name, str(len(self.runs)), gap, interval, verdict]

    def as_dict(self) -> dict[str, Any]:
        ends = {key: rounded(getattr(self, key)) for key in ("elo", "elo_low", "elo_high")}
        return {"options": self.options, "runs": self.runs, **ends}


@dataclass(frozen=True)
class Comparison:
    """A comparison gives each group's Elo gap to the baseline group at one amount of compute."""

    groups: tuple[Group, ...]  # the groups, with the baseline first
    axis: Axis
    at: float  # the compute at which the groups are compared, which is the shortest run's total

    def table(self) -> list[list[str]]:
        baseline, *others = self.groups
        return [
            ["Group", "Runs", "Elo gap", "95% interval", "Verdict"],
            [baseline.name, str(len(baseline.runs)), "0", "", "baseline"],
            *(group.cells() for group in others),
        ]

    def notes(self) -> list[str]:
        amount = f"{self.at:,.0f}" if 1000 <= self.at < 1e9 else f"{self.at:.3g}"
        notes = [f"Gaps are at {amount} {_UNITS[self.axis]}, the most that every run has had."]
        if len(self.groups) > 1 and any(len(group.runs) < 2 for group in self.groups):
            notes.append(
                "With one seed, a run's luck cannot be told from its recipe, so there is no"
                " interval. Train each group with three seeds or more."
            )
        return notes


def ordered_groups(runs: Sequence[Run], baseline: str | None) -> Groups:
    """Group the runs by their options, and put the baseline group first.

    `baseline` is a run's name or an `option=value`. If it is None, the first group is the baseline.
    """
    groups = group_runs(runs)
    for number, (options, members) in enumerate(groups):
        named = baseline in (None, *(run.name for run in members))
        if named or _has_option(options, str(baseline)):
            return [groups.pop(number), *groups]
    raise YtrainError(f"baseline must be a run's name, such as {runs[0].name}, or an option=value")


def compare(groups: Groups, participants: Participants, tallies: Tallies, axis: Axis) -> Comparison:
    """Compare each group with the first, at the total compute of the shortest run.

    A run's rating at that point is interpolated between its saved models on either side.
    """
    elo, covariance = common_scale(tallies, participants.anchor)
    players = {
        entrant.identity: row
        for entrant, row in zip(participants.entrants, np.eye(len(elo)), strict=True)
    }

    def compute(run: Run) -> list[float]:
        return [snapshot.spent(AXES[axis][0]) or 0 for snapshot in run.snapshots]

    def mix(run: Run) -> np.ndarray:
        """Return each player's share in the run's interpolated rating at compute `at`."""
        shares = [np.interp(at, compute(run), row) for row in np.eye(len(run.snapshots))]
        return np.array(shares) @ [players[snapshot.identity] for snapshot in run.snapshots]

    def curve(run: Run) -> tuple[list[float], list[float]]:
        return compute(run), [float(elo[players[one.identity].argmax()]) for one in run.snapshots]

    at = min(compute(run)[-1] for _, runs in groups for run in runs)
    mixes = [np.array(list(map(mix, runs))) for _, runs in groups]
    gaps = [Gap(0, 0, 0), *(recipe_gap(elo, covariance, own, mixes[0]) for own in mixes[1:])]
    described = (
        Group(options, [run.name for run in runs], *gap, list(map(curve, runs)))
        for (options, runs), gap in zip(groups, gaps, strict=True)
    )
    return Comparison(tuple(described), axis, at)


def _has_option(options: dict[str, Any], word: str) -> bool:
    """Return whether the options hold the setting `word`, which is written `option=value`.

    Numbers are compared by value, so that 0.00001 matches 1e-05.
    """
    key, _, text = word.partition("=")
    with suppress(KeyError, ValueError):
        return text == _shown(options[key]) or float(text) == options[key]
    return False


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
