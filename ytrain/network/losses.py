"""The losses, each with the output that it trains and the target that it trains it on."""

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

# From an output, its target and the graph, to a loss for each cell or for each position.
Measure = Callable[[Array, Array, Graph], Array]
Function = TypeVar("Function", bound=Measure)


class Loss(NamedTuple):
    output: str
    target: Callable[[Examples], np.ndarray]  # a row for each cell, or for each position
    measure: Measure


def _cross_entropy(logits: Array, target: Array, graph: Graph) -> Float[Array, " cell"]:
    """Of a softmax over each position's empty cells."""
    masked = jnp.where(graph.empty, logits, -1e9)[:, None]
    shifted = masked - graph.spread(graph.pool_max(jax.lax.stop_gradient(masked)))
    total = jax.ops.segment_sum(jnp.exp(shifted), graph.position, len(graph.sizes))
    return -target * (shifted - jnp.log(graph.spread(total)))[:, 0]


def _logistic(odds: Array, target: Array, _: Graph) -> Float[Array, " position"]:
    return optax.sigmoid_binary_cross_entropy(odds, target)


def _squared_error(output: Array, target: Array, graph: Graph) -> Float[Array, " cell"]:
    """Of the empty cells, as a mean over all cells."""
    return (output - target) ** 2 * graph.empty / graph.sizes[graph.position]


def _q_target(examples: Examples) -> Float[np.ndarray, "cell 2"]:
    """Return each move's chance of winning, and its weight in the loss.

    A move weighs the square root of its visits, over one more than the position's sum of those.
    """
    starts, roots = examples.batch.starts, np.sqrt(examples.visits)
    totals = np.repeat(np.add.reduceat(roots, starts[:-1]), np.diff(starts))
    return np.stack([(1 + examples.move_values) / 2, roots / (totals + 1)], axis=1)


def _weighted_logistic(odds: Array, target: Array, graph: Graph) -> Float[Array, " cell"]:
    return target[:, 1] * _logistic(odds, target[:, 0], graph)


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
OPTIONAL_LOSSES = ("reply", "owner")  # they only help learning, so a design may lack their outputs


def register_loss(
    name: str, target: Callable[[Examples], np.ndarray], output: str | None = None
) -> Callable[[Function], Function]:
    """Name a function of `(output, target, graph)`. By default it trains the output `name`."""

    def register(measure: Function) -> Function:
        LOSSES.add(name, Loss(output or name, target, measure), measure)
        return measure

    return register
