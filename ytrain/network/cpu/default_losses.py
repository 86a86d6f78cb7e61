"""These are compiled copies of the four default losses in network/losses.py, for one position.

With them, the CPU kernel needs one forward pass for a training step. Losses in JAX need two: one to
give JAX the outputs, and another to recompute the activations for the backward pass.
docs/measurements.md gives the gain in speed. The tests check each copy against its JAX definition.
"""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.network.examples import Examples
from ytrain.rules import EMPTY

# The first three are in the order of their outputs' lanes in `Activations.cell_outputs`.
DEFAULT_LOSSES = ("policy", "reply", "owner", "value")
_POLICY, _REPLY, _OWNER, _VALUE = range(4)
# A logit counts as no further than this below the largest. Smaller probabilities would bring
# denormal numbers, which are slow, into the backward pass.
_LEAST_LOGIT = -30


@compiled_in_place
def differentiate_default_losses(
    examples: Examples,
    position: int,
    scales: np.ndarray,
    cells: np.ndarray,
    whole: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Add one position's losses to `losses`, and replace its outputs with their gradients.

    `cells` holds the outputs for each cell, and `whole` those for the whole position. Each gradient
    is multiplied by its loss weight in `scales`.
    """
    rows = slice(examples.batch.starts[position], examples.batch.starts[position + 1])
    stones, log_odds, chance = examples.batch.stones[rows], whole[0], examples.value[position]
    losses[_POLICY] += _cross_entropy(cells, _POLICY, examples.policy[rows], stones, scales)
    losses[_REPLY] += _cross_entropy(cells, _REPLY, examples.reply[rows], stones, scales)
    losses[_OWNER] += _squared_error(cells, _OWNER, examples.owner[rows], stones, scales)
    if np.isnan(chance):  # The game gives no value target.
        whole[0] = 0
    else:
        losses[_VALUE] += np.logaddexp(0, log_odds) - chance * log_odds
        whole[0] = scales[_VALUE] * (0.5 + 0.5 * np.tanh(log_odds / 2) - chance)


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
