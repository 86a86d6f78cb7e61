"""Elo and its uncertainty from pairs of games.

The two games of a pair share an opening, so they are not independent: the pair is the unit. A
player wins it, splits it or loses it, which makes the mean score a paired difference of
proportions. The interval is Tango's score interval for that, and the SPRT is the likelihood ratio
of the same model. Both stay sound for few pairs and for clean sweeps.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

from ytrain.errors import YtrainError

ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = NormalDist().inv_cdf(0.975)


def elo_of(score: float) -> float:
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def score_of(elo: float) -> float:
    return 0.5 + 0.5 * math.tanh(elo / ELO_PER_LOGIT / 2)


def rounded(elo: float) -> float | None:
    """For JSON, which has no infinity."""
    return round(elo, 1) + 0.0 if math.isfinite(elo) else None


def describe_elo(elo: float, low: float, high: float) -> str:
    if high == math.inf:
        return f"Elo above {round(low):+} (a clean sweep)"
    if low == -math.inf:
        return f"Elo below {round(high):+} (a clean sweep)"
    return f"Elo {round(elo):+} (95%: {round(low):+} to {round(high):+})"


class PairCounts(NamedTuple):
    """How many pairs a player lost, split and won. The index is the player's wins in a pair."""

    lost: int = 0
    split: int = 0
    won: int = 0

    @property
    def pairs(self) -> int:
        return sum(self)

    @property
    def wins(self) -> int:
        return self.split + 2 * self.won

    @property
    def elo(self) -> float:
        """A clean sweep has no finite estimate, so it counts as if half a game had been lost."""
        games = 2 * self.pairs
        return elo_of(min(max(self.wins, 0.5), games - 0.5) / games)

    def plus(self, wins: int) -> "PairCounts":
        return PairCounts(*(count + (place == wins) for place, count in enumerate(self)))

    def interval(self) -> tuple[float, float]:
        """The 95% interval of Elo. After a clean sweep one end is infinite."""
        return -PairCounts(*reversed(self))._upper_end(), self._upper_end()

    def log_likelihood(self, elo: float) -> float:
        """At this Elo, with whichever rate of split pairs fits best."""
        chances = self._chances(2 * score_of(elo) - 1)
        return sum(n * math.log(p) for n, p in zip(self, chances, strict=True) if n)

    def _upper_end(self) -> float:
        seen = (self.won - self.lost) / self.pairs
        low, high = seen, 1.0
        for _ in range(50):
            margin = (low + high) / 2
            lost, _, won = self._chances(margin)
            plausible = self.pairs * (margin - seen) ** 2 <= Z_95**2 * (lost + won - margin**2)
            low, high = (margin, high) if plausible else (low, margin)
        return elo_of((1 + low) / 2)

    def _chances(self, margin: float) -> tuple[float, float, float]:
        """The likeliest chances of each outcome, given that won minus lost is `margin`."""
        a = 2 * self.pairs
        b = (a - self.won + self.lost) * margin - self.won - self.lost
        c = -self.lost * margin * (1 - margin)
        lost = (math.sqrt(max(b * b - 4 * a * c, 0)) - b) / (2 * a)
        return lost, 1 - 2 * lost - margin, lost + margin


@dataclass(frozen=True)
class Sprt:
    """Wald's sequential test of "the gap is elo0" against "the gap is elo1"."""

    elo0: float = 0.0
    elo1: float = 50.0
    alpha: float = 0.05  # the chance of accepting elo1 when elo0 is true
    beta: float = 0.05  # the chance of accepting elo0 when elo1 is true

    def __post_init__(self) -> None:
        if not -1000 <= self.elo0 < self.elo1 <= 1000:
            raise YtrainError("the SPRT needs elo0 below elo1, both between -1000 and 1000")
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise YtrainError("the SPRT's alpha and beta must be between 0 and 0.5")

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_ratio(self, tally: PairCounts) -> float:
        return tally.log_likelihood(self.elo1) - tally.log_likelihood(self.elo0)

    def accepted(self, tally: PairCounts) -> Literal["elo0", "elo1"] | None:
        ratio, (low, high) = self.log_ratio(tally), self.bounds
        return "elo0" if ratio <= low else "elo1" if ratio >= high else None
