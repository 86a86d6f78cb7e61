"""This module estimates the Elo gap between two players, and its uncertainty, from pairs of games.

The two games of a pair share an opening, so they are not independent, and the pair counts as one
observation. A player wins, splits or loses each pair. The mean score depends only on the share of
pairs won minus the share lost, which is a paired difference of proportions. The confidence interval
is Tango's score interval for such a difference, and the sequential probability ratio test (SPRT)
uses the likelihood ratio of the same model. Both remain valid when there are few pairs, and after a
clean sweep, in which one player wins every game.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

from ytrain.errors import YtrainError

ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = NormalDist().inv_cdf(0.975)


def elo_of(score: float) -> float:
    """Return the Elo gap at which a player wins this share of games. It is infinite at 0 and 1."""
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def score_of(elo: float) -> float:
    """Return the share of games that a player is expected to win with this Elo gap."""
    return 0.5 + 0.5 * math.tanh(elo / ELO_PER_LOGIT / 2)


def rounded(elo: float) -> float | None:
    """Round an Elo to one decimal place. Infinity and nan become None, as JSON lacks them."""
    return round(elo, 1) + 0.0 if math.isfinite(elo) else None


def describe_elo(elo: float, low: float, high: float) -> str:
    if high == math.inf:
        return f"Elo above {round(low):+} (a clean sweep)"
    if low == -math.inf:
        return f"Elo below {round(high):+} (a clean sweep)"
    return f"Elo {round(elo):+} (95%: {round(low):+} to {round(high):+})"


class PairCounts(NamedTuple):
    """These are the numbers of pairs that a player lost, split and won.

    A field's index in the tuple is the number of games that the player won in such a pair.
    """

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
        """Return the estimated Elo gap to the opponent.

        A clean sweep has no finite estimate, so it counts as if half a game had gone the other way.
        """
        games = 2 * self.pairs
        return elo_of(min(max(self.wins, 0.5), games - 0.5) / games)

    def plus(self, wins: int) -> "PairCounts":
        """Return these counts with one more pair, in which the player won `wins` games."""
        return PairCounts(*(count + (place == wins) for place, count in enumerate(self)))

    def interval(self) -> tuple[float, float]:
        """Return the 95% interval of the Elo gap. After a clean sweep, one end is infinite."""
        return -PairCounts(*reversed(self))._upper_end(), self._upper_end()

    def log_likelihood(self, elo: float) -> float:
        """Return the counts' log-likelihood at this Elo gap, with the best-fitting split rate."""
        chances = self._chances(2 * score_of(elo) - 1)
        return sum(n * math.log(p) for n, p in zip(self, chances, strict=True) if n)

    def _upper_end(self) -> float:
        """Return the upper end of Tango's score interval, in Elo.

        A margin is the chance of winning a pair minus the chance of losing it. A margin is
        plausible if the observed margin is within `Z_95` standard errors of it, with the standard
        error computed as if it were the true margin. Bisection finds the largest plausible margin.
        """
        seen = (self.won - self.lost) / self.pairs
        low, high = seen, 1.0
        for _ in range(50):
            margin = (low + high) / 2
            lost, _, won = self._chances(margin)
            plausible = self.pairs * (margin - seen) ** 2 <= Z_95**2 * (lost + won - margin**2)
            low, high = (margin, high) if plausible else (low, margin)
        return elo_of((1 + low) / 2)

    def _chances(self, margin: float) -> tuple[float, float, float]:
        """Return the maximum-likelihood chances of losing, splitting and winning a pair.

        The chance of winning minus that of losing is held at `margin`, which leaves a quadratic
        equation for the chance of losing.
        """
        a = 2 * self.pairs
        b = (a - self.won + self.lost) * margin - self.won - self.lost
        c = -self.lost * margin * (1 - margin)
        lost = (math.sqrt(max(b * b - 4 * a * c, 0)) - b) / (2 * a)
        return lost, 1 - 2 * lost - margin, lost + margin


@dataclass(frozen=True)
class Sprt:
    """This is Wald's sequential probability ratio test of an Elo gap of `elo0` against `elo1`.

    Play goes on until the log-likelihood ratio of the two hypotheses leaves `bounds`, which follow
    from the error rates `alpha` and `beta`.
    """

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
        """Return the log-likelihood ratios at which the test accepts `elo0` and `elo1`."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_ratio(self, tally: PairCounts) -> float:
        return tally.log_likelihood(self.elo1) - tally.log_likelihood(self.elo0)

    def accepted(self, tally: PairCounts) -> Literal["elo0", "elo1"] | None:
        """Return the hypothesis that these results accept, or None while the test is undecided."""
        ratio, (low, high) = self.log_ratio(tally), self.bounds
        return "elo0" if ratio <= low else "elo1" if ratio >= high else None
