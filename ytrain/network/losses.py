"""This module holds the built-in losses, and the registry to which plug-ins add their own."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float

from ytrain.network.examples import Examples
from ytrain.network.graph import Graph
from ytrain.plugins import Registry

# A measure maps an output, its target and the graph to a loss for each cell or each position.
Measure = Callable[[Array, Array, Graph], Array]
Function = TypeVar("Function", bound=Measure)


class Loss(NamedTuple):
    """A loss names the output that it trains, builds its target, and measures the error."""

    output: str
    target: Callable[[Examples], np.ndarray]  # returns a row for each cell or each position
    measure: Measure


def _cross_entropy(logits: Array, target: Array, graph: Graph) -> Float[Array, " cell"]:
    """Return each cell's term in the cross-entropy of a softmax over its position's empty cells."""
    masked = jnp.where(graph.empty, logits, -1e9)[:, None]
    shifted = masked - graph.spread(graph.pool_max(jax.lax.stop_gradient(masked)))
    total = jax.ops.segment_sum(jnp.exp(shifted), graph.position, len(graph.sizes))
    return -target * (shifted - jnp.log(graph.spread(total)))[:, 0]


def _logistic(log_odds: Array, target: Array, _: Graph) -> Float[Array, " position"]:
    return optax.sigmoid_binary_cross_entropy(log_odds, target)


def _squared_error(output: Array, target: Array, graph: Graph) -> Float[Array, " cell"]:
    """Return each empty cell's squared error, divided by the number of cells on its board."""
    return (output - target) ** 2 * graph.empty / graph.sizes[graph.position]


def _q_target(examples: Examples) -> Float[np.ndarray, "cell 2"]:
    """Return the chance of winning after each move, and that move's weight in the loss.

    A move's loss weight is the square root of its visits, divided by one more than the sum of those
    square roots over the position.
    """
    starts, roots = examples.batch.starts, np.sqrt(examples.visits)
    totals = np.repeat(np.add.reduceat(roots, starts[:-1]), np.diff(starts))
    return np.stack([(1 + examples.move_values) / 2, roots / (totals + 1)], axis=1)


def _weighted_logistic(log_odds: Array, target: Array, graph: Graph) -> Float[Array, " cell"]:
    return target[:, 1] * _logistic(log_odds, target[:, 0], graph)


LOSSES = Registry(
    "loss",
    {
        "policy": Loss("policy", attrgetter("policy"), _cross_entropy),
        "value": Loss("value", attrgetter("value"), _logistic),
        "reply": Loss("reply", attrgetter("reply"), _cross_entropy),
        "owner": Loss("owner", attrgetter("owner"), _squared_error),
        "q": Loss("q", _q_target, _weighted_logistic),
    },
)
# Play never reads the outputs that these auxiliary losses train, so a network may omit them.
OPTIONAL_LOSSES = ("reply", "owner")


def register_loss(
    name: str, target: Callable[[Examples], np.ndarray], output: str | None = None
) -> Callable[[Function], Function]:
    """Return a decorator that registers a JAX function of `(output, target, graph)` as a loss.

    The function returns a loss for each cell or for each position. ytrain leaves out the padding,
    adds up the rest, and divides by the number of positions.

    Args:
        name: The name by which `learner.losses.NAME=WEIGHT` turns the loss on. It starts with a
            lower-case letter, which lower-case letters, digits and `_` may follow.
        target: A NumPy function from a batch of examples to an array with a row for each cell or
            for each position. docs/plugins.md lists the fields of the examples.
        output: The network output that the loss trains. By default this is `name`.

    Returns:
        A decorator that returns the function unchanged.

    Raises:
        YtrainError: From the decorator, if the name is invalid, built in, or registered by
            another Python module.

    Example:
        This loss trains the value on the game's real result.

        >>> import optax
        >>> @ytrain.register_loss("example_result", lambda examples: examples.won, output="value")
        ... def result(log_odds, won, graph):
        ...     return optax.sigmoid_binary_cross_entropy(log_odds, won)
        >>> round(float(result(np.zeros(1), np.ones(1), graph=None)[0]), 3)
        0.693
    """

    def register(measure: Function) -> Function:
        LOSSES.add(name, Loss(output or name, target, measure), measure)
        return measure

    return register
