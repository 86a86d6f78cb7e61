"""A search that a GTP controller can interrupt."""

import math
import time
from collections.abc import Callable

from ytrain.eval.gtp.options import GtpOptions
from ytrain.players import MAX_SIMULATIONS, Analysis, Ginny
from ytrain.rules import Position

DEFAULT_SIMULATIONS = 1024
_SHORTEST_SLICE = 0.25  # seconds of search between looks for an interrupt
_OPENING_SIMULATIONS = 10_000  # keeps the one search that cannot be interrupted to seconds


def search(
    ginny: Ginny,
    position: Position,
    options: GtpOptions,
    seconds: float,
    interrupted: Callable[[], bool],
) -> Analysis:
    """Search in slices, each of which goes on with the tree of the one before."""
    start = time.monotonic()
    seconds = seconds if options.seconds is None else min(seconds, options.seconds)
    unset = DEFAULT_SIMULATIONS if seconds == math.inf else MAX_SIMULATIONS
    ginny.simulations = unset if options.sims is None else options.sims
    if position.opens_under_pie_rule:
        ginny.simulations = min(ginny.simulations, _OPENING_SIMULATIONS)
        return ginny.analyse(position, seconds)
    while True:
        spent = time.monotonic() - start
        length = max(_SHORTEST_SLICE, spent / 8)
        analysis = ginny.analyse(position, max(0, min(length, seconds - spent)))
        ginny.simulations -= analysis.simulations
        finished = not analysis.simulations or not ginny.simulations
        if finished or spent + length >= seconds or interrupted():
            return analysis
