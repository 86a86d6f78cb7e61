"""This module chooses one saved model from each of several runs, all with about equal compute."""

import math
from collections.abc import Sequence
from statistics import fmean

# Models are comparable if none has had more than this many times the compute of another.
MOST_RATIO = 1.25
# Doubling the compute is taken to gain at most this much, which is a generous allowance.
_ELO_PER_DOUBLING = 300


def comparable_models(runs: Sequence[Sequence[float]]) -> list[int] | None:
    """Return the index of one model from each run, at the most compute at which they compare.

    Each run is given as the compute of its models. An untrained model, which has none, is never
    chosen. The result is None if there is no such choice.
    """
    trained = [[index for index, spent in enumerate(run) if spent > 0] for run in runs]
    if not all(trained):
        return None
    most = min(map(max, runs))
    for at in sorted({spent for run in runs for spent in run if 0 < spent <= most}, reverse=True):
        picks = [
            min(indices, key=lambda index: abs(math.log(run[index] / at)))
            for run, indices in zip(runs, trained, strict=True)
        ]
        chosen = [run[pick] for run, pick in zip(runs, picks, strict=True)]
        if max(chosen) <= MOST_RATIO * min(chosen):
            return picks
    return None


def head_start(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """Return the most Elo that our models can owe to having had more compute than theirs.

    The result is negative if they have had less.
    """
    return _ELO_PER_DOUBLING * (fmean(map(math.log2, ours)) - fmean(map(math.log2, theirs)))
