"""This module shortens a machine's first run, by compiling in a second process.

Numba compiles one function at a time in each process. While the run's own process compiles the
features and the network, the second compiles the searches and the gradient into Numba's cache.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ytrain.boards import make_board
from ytrain.compiled import is_cached
from ytrain.eval.players.rave import RaveSearch
from ytrain.network.architecture import GINNY, Architecture
from ytrain.network.backends import INTEGER_LEVELS, initial_weights
from ytrain.network.cpu.default_losses import DEFAULT_LOSSES
from ytrain.network.evaluator import Evaluator
from ytrain.rules import Position
from ytrain.search.selfplay.forest import expand_leaves
from ytrain.search.selfplay.interface import SearchConfig
from ytrain.search.selfplay.tree_search import GumbelSearch
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.games.trajectory import finished_game
from ytrain.system.process import environment, say, usable_cores


@contextmanager
def second_compiler(config: TrainConfig) -> Iterator[Callable[[], object]]:
    """Start the second process if it would help, and yield a function that waits for it."""
    learner = config.learner
    uses_kernel = config.network.design == GINNY and learner.device == "cpu"
    uses_kernel &= learner.engine != "flax" and learner.precision == "auto"
    searches = config.search.method == "gumbel" and not config.data
    if not (uses_kernel and searches and usable_cores() > 1) or is_cached(expand_leaves):
        yield lambda: None
        return
    say("This is the first run on this machine, so ytrain compiles for about half a minute.")
    program = f"from {__name__} import compile_in_advance; compile_in_advance()"
    with environment(JAX_PLATFORMS="cpu"):
        # If it fails, the run's own process compiles the same code and reports the cause.
        process = subprocess.Popen([sys.executable, "-P", "-c", program], stderr=subprocess.DEVNULL)
    try:
        yield process.wait
    finally:
        process.kill()
        process.wait()


def compile_in_advance() -> None:
    """Run the code on tiny inputs, whose arrays have the same types as a real run's.

    The gradient comes last. It needs the features, which the run has compiled by then.
    """
    start, rng = Position.start(make_board("triangle:2")), np.random.default_rng(0)
    RaveSearch(start, 0, 1).run(1)
    architecture = Architecture(GINNY, {"width": 16, "depth": 1}, ())
    search = GumbelSearch(Evaluator(architecture), SearchConfig(2, 2, 1, 1), [start], 3, rng)
    search.compile_ahead()

    from ytrain.network.cpu.gradient import KernelGradient  # It imports JAX, which is slow.

    policies, values = np.zeros((1, 3), np.uint8), [1.0]
    game = finished_game(start.board, [0], policies, values, values, values, 0, 0)
    losses = dict.fromkeys(DEFAULT_LOSSES, 1.0)
    gradient = KernelGradient(architecture, losses, 1, bool(INTEGER_LEVELS))
    examples = make_examples([(game, 0)], rng)
    gradient(initial_weights(architecture, 0), gradient.prepare([examples]))
