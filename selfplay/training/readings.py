"""This module measures each snapshot's strength while a run trains.

A reading is two short matches. One is against a fixed opponent, which the run may soon outgrow. The
other is against the run's own snapshot from half as many steps ago, which it never outgrows. The
snapshot's rating combines the two, on the scale on which the fixed opponent is 0.
"""

import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ytrain.eval.match.match import Match, play_match
from ytrain.metrics import Estimate, Row, rating_of
from ytrain.model import DamagedModel, Model, load_model
from ytrain.players import Ginny
from ytrain.selfplay.config import TrainConfig
from ytrain.snapshots import snapshot_path


def try_reading(model: Model, config: TrainConfig) -> None:
    """Play one pair of games, which checks the options and compiles what a reading needs."""
    options = config.strength
    if options.pairs:
        player = Ginny(model, options.simulations, seed=0)
        play_match(player, options.opponent, options.board, 1, engines=config.engines)
        player.compile_ahead()


def take_reading(model: Model, config: TrainConfig, run: Path, rows: Sequence[Row]) -> Row:
    """Play a snapshot's matches, and return the results as metrics. `rows` are the earlier ones."""
    options, step = config.strength, model.training["step"]
    if not options.pairs:
        return {}
    player = Ginny(model, options.simulations, seed=0)
    fixed = play_match(
        player, options.opponent, options.board, options.pairs, engines=config.engines
    )
    scale = zlib.crc32(f"{options.opponent} {options.board} {options.simulations}".encode()) % 10**6
    reading = {"strength_scale": scale, **_metrics(fixed, "strength")}
    rating = _estimate(fixed)
    earlier = [r for r in rows if r.get("strength_scale") == scale and r["step"] < step]
    earlier = [row for row in earlier if snapshot_path(run, row["step"]).is_file()]
    if rival := min(earlier, key=lambda row: abs(row["step"] - step / 2), default=None):
        with suppress(DamagedModel):
            older = load_model(snapshot_path(run, rival["step"]), verify=False)
            opponent = Ginny(older, options.simulations, seed=0)
            # Each reading has its own openings, so that the games of several can be pooled.
            own = play_match(player, opponent, options.board, options.pairs, seed=step)
            reading |= {"earlier_step": rival["step"], **_metrics(own, "earlier")}
            rating = combined(rating, chained(rating_of(rival), _estimate(own)))
    return reading | rating.as_metrics("rating")


def chained(rival: Estimate, gap: Estimate) -> Estimate:
    """Return a player's rating, from a rival's rating and an independent estimate of their gap."""
    elo = rival.elo + gap.elo
    below = math.hypot(rival.elo - rival.low, gap.elo - gap.low)
    above = math.hypot(rival.high - rival.elo, gap.high - gap.elo)
    return Estimate(elo, elo - below, elo + above)


def combined(direct: Estimate, indirect: Estimate) -> Estimate:
    """Return the mean of two independent estimates of a rating, weighted by their precision.

    A clean sweep gives only a bound, which would pull the mean towards it, and so counts only if
    the other estimate is a bound too. If both are bounds on the same side, the indirect one is
    returned, since only that one moves as the run improves.
    """
    finite = [one for one in (direct, indirect) if math.isfinite(one.high - one.low)]
    if len(finite) == 1:
        return finite[0]
    if not finite:
        sides = [(math.isinf(one.low), math.isinf(one.high)) for one in (direct, indirect)]
        return indirect if sides[0] == sides[1] else direct
    weights = [(2 / (one.high - one.low)) ** 2 for one in finite]
    elo = sum(w * one.elo for w, one in zip(weights, finite, strict=True)) / sum(weights)
    margin = sum(weights) ** -0.5
    return Estimate(elo, elo - margin, elo + margin)


def _estimate(match: Match) -> Estimate:
    return Estimate(match.elo, match.elo_low, match.elo_high)


def _metrics(match: Match, prefix: str) -> Row:
    counts = {f"{prefix}_wins": match.wins, f"{prefix}_games": match.games}
    return counts | _estimate(match).as_metrics(f"{prefix}_elo")
