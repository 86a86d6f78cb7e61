"""This module runs a search that a GTP controller can interrupt."""

import math
import time
from collections.abc import Callable

from ytrain.eval.gtp.options import GtpOptions
from ytrain.players import MAX_SIMULATIONS, Analysis, Ginny
from ytrain.rules import Position

DEFAULT_SIMULATIONS = 1024
_SHORTEST_SLICE = 0.25  # the fewest seconds of search between checks for an interrupt
# Under the pie rule, a separate search looks for a first move that leaves the game even. That
# search cannot be interrupted, so this limit keeps it to a few seconds.
_OPENING_SIMULATIONS = 10_000


def search(
    ginny: Ginny,
    position: Position,
    options: GtpOptions,
    seconds: float,
    interrupted: Callable[[], bool],
) -> Analysis:
    """Search until the simulations or the time run out, or until `interrupted` returns True.

    The search runs in slices of time, with a check for an interrupt after each. Every slice carries
    on with the tree of the one before.
    """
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
