"""This module compares groups of training runs at equal compute."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ytrain.errors import YtrainError
from ytrain.eval.ladder.axes import AXES, Axis
from ytrain.eval.ladder.equal_compute import MOST_RATIO, head_start
from ytrain.eval.ladder.participants import Participants
from ytrain.eval.ladder.runs import Run, group_runs
from ytrain.eval.ratings.bradley_terry import Tallies
from ytrain.eval.ratings.elo import rounded
from ytrain.eval.ratings.seeds import Models, common_scale, measured_gap
from ytrain.metrics import Estimate

Groups = list[tuple[dict[str, Any], list[Run]]]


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
    models: list[str]  # the names of the models that were compared, one from each run

    @property
    def name(self) -> str:
        return (
            " ".join(f"{key}={_shown(value)}" for key, value in self.options.items()) or "all runs"
        )

    def cells(self) -> list[str]:
        """Return the group's row in `Comparison.table`."""
        low, high = self.elo_low, self.elo_high
        gap = f"{round(self.elo):+}" if math.isfinite(self.elo) else "?"
        if math.isfinite(low) and math.isfinite(high):
            interval = f"{round(low):+} to {round(high):+}"
        elif math.isfinite(low) or math.isfinite(high):
            interval = f"above {round(low):+}" if math.isfinite(low) else f"below {round(high):+}"
        else:
            interval = "?"
        verdict = "stronger" if low > 0 else "weaker" if high < 0 else "undecided"
        return [self.name, str(len(self.runs)), gap, interval, verdict if self.models else "none"]

    def as_dict(self) -> dict[str, Any]:
        ends = {key: rounded(getattr(self, key)) for key in ("elo", "elo_low", "elo_high")}
        return {"options": self.options, "runs": self.runs, "models": self.models, **ends}


@dataclass(frozen=True)
class Comparison:
    """A comparison gives each group's Elo gap to the baseline group at one amount of compute."""

    groups: tuple[Group, ...]  # the groups, with the baseline first
    axis: Axis
    # These are the least and the most compute of the compared models, or None if there are none.
    at: float | None
    up_to: float | None

    def table(self) -> list[list[str]]:
        baseline, *others = self.groups
        return [
            ["Group", "Runs", "Elo gap", "95% interval", "Verdict"],
            [baseline.name, str(len(baseline.runs)), "0", "", "baseline"],
            *(group.cells() for group in others),
        ]

    def notes(self) -> list[str]:
        measure = AXES[self.axis]
        if self.at is None or self.up_to is None:
            return [
                f"There is no verdict, because the runs have no trained models within"
                f" {MOST_RATIO - 1:.0%} of each other in {measure.unit}. Train them for equally"
                " long, save snapshots more often, or choose another axis=."
            ]
        amounts = " to ".join(dict.fromkeys(map(measure.amount, (self.at, self.up_to))))
        notes = [f"Gaps are between one model from each run, at {amounts} {measure.unit}."]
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
    """Compare each group with the first, by one model from each run at about equal compute."""
    elo, _ = common_scale(tallies, participants.anchor)
    key = AXES[axis].key

    def curve(run: Run) -> tuple[list[float], list[float]]:
        ratings = [float(elo[participants.place(one)]) for one in run.snapshots]
        return [one.spent(key) or 0 for one in run.snapshots], ratings

    chosen = [[run.compared for run in runs if run.compared] for _, runs in groups]
    computes = [[one.compute for one in own] for own in chosen]
    gaps = [Estimate(0, 0, 0), *[Estimate(math.nan, -math.inf, math.inf)] * (len(groups) - 1)]
    if models := compared_models(groups, participants):
        for number in range(1, len(groups)):
            lead = head_start(computes[number], computes[0])
            gaps[number] = measured_gap(tallies, models[number], models[0], lead)
    described = (
        Group(
            options, [r.name for r in runs], *gap, [*map(curve, runs)], [c.model.name for c in own]
        )
        for (options, runs), gap, own in zip(groups, gaps, chosen, strict=True)
    )
    spent = [one.model.spent(key) or 0 for own in chosen for one in own]
    return Comparison(tuple(described), axis, min(spent, default=None), max(spent, default=None))


def compared_models(groups: Groups, participants: Participants) -> list[Models]:
    """Return the players that represent each group's runs, or [] if no models are comparable."""
    players = np.eye(len(participants.entrants))
    chosen = [[run.compared.model for run in runs if run.compared] for _, runs in groups]
    return [players[list(map(participants.place, own))] for own in chosen if own]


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
