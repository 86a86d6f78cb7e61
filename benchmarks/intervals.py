"""Check confidence intervals and the sequential test (SPRT) on simulated players of known Elo.

python benchmarks/intervals.py
"""

import argparse
from itertools import pairwise

import numpy as np
from scipy.stats import multinomial

from ytrain.eval.ladder.equal_compute import comparable_models, head_start
from ytrain.eval.ladder.pairings import Hints, next_pairings
from ytrain.eval.ratings.bradley_terry import fit
from ytrain.eval.ratings.elo import PairCounts, Sprt
from ytrain.eval.ratings.seeds import measured_gap


def pair_chances(gap: float, lopsided: float) -> list[float]:
    """Return the chances that a player `gap` Elo stronger loses, splits and wins a pair of games.

    Each opening favours one colour: it adds an amount to the player's chance in one game, and takes
    the same amount off in the other. `lopsided` is that amount, as a share of the largest one that
    keeps both chances between 0 and 1.
    """
    score = 1 / (1 + 10 ** (-gap / 400))
    lean = lopsided * min(score, 1 - score)
    won, lost = score**2 - lean**2, (1 - score) ** 2 - lean**2
    return [lost, 1 - lost - won, won]


def match_coverage(gap: float, lopsided: float, pairs: int) -> float:
    """Return the exact probability that a match's confidence interval contains the true gap."""
    results = [(a, b, pairs - a - b) for a in range(pairs + 1) for b in range(pairs + 1 - a)]
    chances = multinomial.pmf(results, pairs, pair_chances(gap, lopsided))
    ends = [
        (PairCounts(*r).interval(), p) for r, p in zip(results, chances, strict=True) if p > 1e-7
    ]
    return sum(p for (low, high), p in ends if low <= gap <= high)


def sprt_run(
    sprt: Sprt, gap: float, lopsided: float, step: int, rng: np.random.Generator
) -> PairCounts:
    """Simulate `step` pairs at a time until the SPRT decides, and return the counts."""
    counts, chances = np.zeros(3, int), pair_chances(gap, lopsided)
    while True:
        counts += rng.multinomial(step, chances)
        if sprt.accepted(tally := PairCounts(*counts.tolist())):
            return tally


def simulated_ladder(
    truth: np.ndarray,
    anchor: int,
    lopsided: float,
    pairs: int,
    rng: np.random.Generator,
    most: int = 1,
    hints: Hints | None = None,
) -> np.ndarray:
    """Simulate a ladder of players whose true ratings are `truth`, and return its tallies.

    The tallies count the pairs of games that each player lost, split and won against each other.
    """
    tallies = np.zeros((len(truth), len(truth), 3), int)
    while pairings := next_pairings(tallies, anchor, pairs, most, hints=hints):
        for a, b, count in pairings:
            result = rng.multinomial(count, pair_chances(truth[a] - truth[b], lopsided))
            tallies[a, b] += result
            tallies[b, a] += result[::-1]
    return tallies


def ladder_hits(
    truth: np.ndarray, anchor: int, lopsided: float, pairs: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Simulate a ladder, and return which intervals contain the truth and each rating's error.

    The pairings are chosen as in a real ladder.
    """
    tallies = simulated_ladder(truth, anchor, lopsided, pairs, rng)
    fitted, gaps = fit(tallies, anchor), truth - truth[anchor]
    hits = (fitted.low <= gaps) & (gaps <= fitted.high)
    return np.delete(hits, anchor), np.delete(fitted.elo - gaps, anchor)


def recipe_hit(
    seeds: int, noise: float, snapshots: int, slower: float, rng: np.random.Generator
) -> bool | None:
    """Simulate comparing two recipes 100 Elo apart, and return whether the interval contains 100.

    A recipe is a set of training options, and gets one run for each seed. A run has an untrained
    model and `snapshots` others, and gains 200 Elo from each doubling of its compute. The second
    recipe's runs get `slower` times the compute of the first's, and each run's compute also varies
    by about 4%. The result is None if the ladder gives no verdict.
    """
    totals = np.repeat([1, slower], seeds) * rng.lognormal(0, 0.04, 2 * seeds)
    computes = np.outer(totals, np.arange(snapshots + 1) / snapshots)
    if (picks := comparable_models(computes.tolist())) is None:
        return None
    levels = np.repeat([200, 300], seeds) + rng.normal(0, noise, 2 * seeds)
    elos = levels[:, None] + 200 * np.log2(computes.clip(0.01))
    truth, places = np.append(elos, 0), np.arange(elos.size).reshape(elos.shape)
    chosen = places[np.arange(2 * seeds), picks]
    theirs, ours = np.split(np.eye(len(truth))[chosen], 2)
    successive = [pair for run in places.tolist() for pair in pairwise(run)]
    hints = Hints(successive, [ours.mean(axis=0) - theirs.mean(axis=0)])
    tallies = simulated_ladder(truth, len(truth) - 1, 0.5, 20, rng, 8, hints)
    spent = computes.ravel()[chosen].tolist()
    gap = measured_gap(tallies, ours, theirs, head_start(spent[seeds:], spent[:seeds]))
    return gap.low <= 100 <= gap.high


def report_recipes(trials: int, rng: np.random.Generator) -> None:
    for seeds, noise, snapshots, slower in (
        (3, 10, 1, 1.0),
        (3, 40, 1, 0.9),
        (3, 10, 2, 0.5),
        (5, 40, 1, 1.1),
        (2, 40, 2, 1.0),
    ):
        results = [recipe_hit(seeds, noise, snapshots, slower, rng) for _ in range(trials)]
        hits = [hit for hit in results if hit is not None]
        print(
            f"{seeds} seeds, noise {noise}, {snapshots} snapshots, {slower:g} times the compute:"
            f" {len(hits)} verdicts in {trials}, with coverage {np.mean(hits):.1%}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=2000, help="SPRTs for each row")
    parser.add_argument("--ladders", type=int, default=400, help="ladders for each row")
    parser.add_argument("--recipes", type=int, help="only compare recipes, this often for each row")
    options = parser.parse_args()
    rng, sprt = np.random.default_rng(0), Sprt()
    if options.recipes:
        return report_recipes(options.recipes, rng)

    for lopsided in (0.0, 0.7):
        print(f"Openings {lopsided:.0%} lopsided")
        for pairs in (20, 50, 200):
            rates = [f"{match_coverage(gap, lopsided, pairs):.1%}" for gap in (0, 100, 300)]
            print(f"  match of {pairs} pairs, gaps of 0, 100, 300: coverage {', '.join(rates)}")
        for step in (1, 8):
            for truth, wrong in ((sprt.elo0, "elo1"), (sprt.elo1, "elo0")):
                runs = [sprt_run(sprt, truth, lopsided, step, rng) for _ in range(options.tests)]
                errors = np.mean([sprt.accepted(run) == wrong for run in runs])
                mean = np.mean([run.pairs for run in runs])
                print(f"  SPRT every {step}, gap {truth:g}: {errors:.1%} wrong, {mean:.0f} pairs")
        run_like = np.array([-700, -300, -50, 0, 100, 200, 260, 300, 320, 330], float)
        for name, field, anchor in (("run", run_like, 3), ("chain", 200.0 * np.arange(6), 0)):
            ladders = [
                ladder_hits(field, anchor, lopsided, 60, rng) for _ in range(options.ladders)
            ]
            hits, misses = np.array(ladders).swapaxes(0, 1)
            error = np.sqrt(np.nanmean(misses**2))
            print(
                f"  ladder, {name} of {len(field)}: coverage {hits.mean():.1%}, {error:.0f} Elo RMS"
            )


if __name__ == "__main__":
    main()
