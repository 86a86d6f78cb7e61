"""Compiled copies of the four default losses in network/losses.py, for one position.

With these the kernel needs one forward pass for a step, where losses in JAX need two.
docs/measurements.md says what that is worth. The tests hold each copy to its JAX definition.
"""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.network.examples import Examples
from ytrain.rules import EMPTY

DEFAULT_LOSSES = ("policy", "reply", "owner", "value")  # the first three are the cells' lanes
_POLICY, _REPLY, _OWNER, _VALUE = range(4)
_LEAST_LOGIT = -30  # keeps denormal numbers, which are slow, out of the backward pass


@compiled_in_place
def differentiate_default_losses(
    examples: Examples,
    position: int,
    scales: np.ndarray,
    cells: np.ndarray,
    whole: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Add to `losses`, and replace the outputs in `cells` and `whole` by their scaled gradients."""
    rows = slice(examples.batch.starts[position], examples.batch.starts[position + 1])
    stones, odds, chance = examples.batch.stones[rows], whole[0], examples.value[position]
    losses[_POLICY] += _cross_entropy(cells, _POLICY, examples.policy[rows], stones, scales)
    losses[_REPLY] += _cross_entropy(cells, _REPLY, examples.reply[rows], stones, scales)
    losses[_OWNER] += _squared_error(cells, _OWNER, examples.owner[rows], stones, scales)
    losses[_VALUE] += np.logaddexp(0, odds) - chance * odds
    whole[0] = scales[_VALUE] * (0.5 + 0.5 * np.tanh(odds / 2) - chance)


@compiled_in_place
def _cross_entropy(
    outputs: np.ndarray, lane: int, target: np.ndarray, stones: np.ndarray, scales: np.ndarray
) -> float:
    most, total, mass, loss = -np.inf, 0.0, 0.0, 0.0
    for cell in range(len(stones)):
        if stones[cell] == EMPTY:
            most = max(most, outputs[cell, lane])
    for cell in range(len(stones)):
        logit = outputs[cell, lane] - most
        outputs[cell, lane] = np.exp(max(logit, _LEAST_LOGIT)) if stones[cell] == EMPTY else 0.0
        total += outputs[cell, lane]
        mass += target[cell]
        loss -= target[cell] * logit
    for cell in range(len(stones)):
        outputs[cell, lane] = scales[lane] * (mass * outputs[cell, lane] / total - target[cell])
    return loss + mass * np.log(total)


@compiled_in_place
def _squared_error(
    outputs: np.ndarray, lane: int, target: np.ndarray, stones: np.ndarray, scales: np.ndarray
) -> float:
    loss = 0.0
    for cell in range(len(stones)):
        error = (outputs[cell, lane] - target[cell]) * (stones[cell] == EMPTY)
        outputs[cell, lane] = scales[lane] * 2 * error / len(stones)
        loss += error * error
    return loss / len(stones)
