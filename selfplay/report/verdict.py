"""This module judges from a run's metrics whether the run is healthy.

docs/monitoring.md states the rules. They are set to raise no alarm on the luck of a few games.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from ytrain.eval.ratings.elo import ELO_PER_LOGIT, Z_95
from ytrain.metrics import Estimate, Row, comparable_readings

Word = Literal["improving", "plateau", "diverged", "not learning", "too early"]

_RECENT_ROWS = 3
_POOLED_READINGS = 5
# A uniform policy's loss is below the logarithm of the board's size. A loss that is this much above
# it, or a value loss above the next limit, takes outputs that are confidently wrong.
_POLICY_MARGIN, _DIVERGED_VALUE_LOSS = 0.5, 1.5
# Always predicting an even game gives a value loss of ln 2, which is 0.693. A healthy run is well
# below this limit after this many steps.
_UNLEARNT_VALUE_LOSS, _STEPS_TO_LEARN = 0.67, 400
_PLATEAU_ELO = 75  # a run has levelled off if doubling its steps certainly gains less than this
_COLLAPSE_ELO = -100


class Verdict(NamedTuple):
    """A verdict has a reason and advice, which are whole sentences."""

    word: Word
    reason: str
    advice: str = ""

    def __str__(self) -> str:
        return f"Verdict: {self.word}. {self.reason} {self.advice}".strip()


def judge(rows: Sequence[Row], learns_value: bool = True, overflowed: bool = False) -> Verdict:
    """Return the verdict on a run that has these rows of metrics.

    `learns_value` is False if the value's loss has no weight, and `overflowed` is True if the run
    ended because its loss or its network's outputs were not finite.
    """
    recent = [row for row in rows[-_RECENT_ROWS:] if "policy_loss" in row]
    lower = "Start again with a lower learner.rate."
    if overflowed:
        return Verdict("diverged", "The network's numbers grew until they were not finite.", lower)
    if not recent:
        return Verdict("too early", "The run has logged no training step yet.")
    policy, value = (fmean(row[key] for row in recent) for key in ("policy_loss", "value_loss"))
    guess = math.log(max((r["mean_cells"] for r in rows if "mean_cells" in r), default=math.inf))
    if policy > guess + _POLICY_MARGIN:
        reason = (
            f"The policy loss is {policy:.2f}, and a blind guess would score under {guess:.2f}."
        )
        return Verdict("diverged", reason, lower)
    if learns_value and value > _DIVERGED_VALUE_LOSS:
        reason = f"The value loss is {value:.2f}, and a blind guess would score 0.69."
        return Verdict("diverged", reason, lower)

    gain = _gain(comparable_readings(rows))
    gained = gain and (
        f"The latest snapshots are {gain.elo:+.0f} Elo ({gain.low:+.0f} to {gain.high:+.0f})"
        " against those that had about half as many steps."
    )
    if gain and gain.high < _COLLAPSE_ELO:
        advice = "Start again from init=RUN@best, with a lower learner.rate."
        return Verdict("diverged", f"The run is getting weaker. {gained}", advice)
    if gain and gain.low > 0:
        return Verdict("improving", f"{gained}", "A higher minutes= should make it stronger still.")
    if learns_value and value > _UNLEARNT_VALUE_LOSS and recent[0]["step"] >= _STEPS_TO_LEARN:
        reason = f"At step {rows[-1]['step']:,} the value loss is {value:.2f}, like a guess's."
        advice = f"Try another learner.rate; the rate is now {rows[-1]['learning_rate']:.2g}."
        return Verdict("not learning", reason, advice)
    if gain and gain.high < _PLATEAU_ELO:
        advice = (
            "Try a larger strength.board, on which gains show more, or else more"
            " search.simulations, another learner.rate, or a larger network= with init=RUN."
        )
        return Verdict("plateau", f"{gained}", advice)
    if gain:
        advice = "Raise strength.pairs, or rate the run with `ytrain ladder`."
        return Verdict("too early", f"{gained} That is too few games to tell.", advice)
    advice = "Each snapshot gives one, unless strength.pairs is 0."
    return Verdict("too early", "The run has too few strength readings.", advice)


def _gain(readings: Sequence[Row]) -> Estimate | None:
    """Return the Elo that the latest snapshots have gained over those with half as many steps."""
    latest = readings[-_POOLED_READINGS:]
    if direct := [row for row in latest if "earlier_games" in row]:
        elo, variance = _pooled(direct, "earlier")
    elif len(readings) >= 2:
        # An older run played only the fixed opponent, so its results against that are compared.
        half = len(readings) // 2
        later, earlier = readings[half:][-_POOLED_READINGS:], readings[:half][-_POOLED_READINGS:]
        (new, one), (old, other) = _pooled(later, "strength"), _pooled(earlier, "strength")
        elo, variance = new - old, one + other
    else:
        return None
    margin = Z_95 * math.sqrt(variance)
    return Estimate(elo, elo - margin, elo + margin)


def _pooled(readings: Sequence[Row], prefix: str) -> tuple[float, float]:
    """Return the Elo that some matches give together, and its variance.

    Half a win and half a loss are added, which keeps both finite after a clean sweep.
    """
    wins = sum(row[f"{prefix}_wins"] for row in readings) + 0.5
    losses = sum(row[f"{prefix}_games"] for row in readings) + 1 - wins
    return ELO_PER_LOGIT * math.log(wins / losses), ELO_PER_LOGIT**2 * (1 / wins + 1 / losses)
