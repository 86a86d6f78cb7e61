"""This module grows a trained Ginny into a larger one that starts with the same outputs."""

import numpy as np

from ytrain.features.sets import feature_columns
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import Weights, output_weight


def can_grow(old: Architecture, new: Architecture) -> bool:
    """Return whether both are Ginny, and `new` has at least the size and the features of `old`."""
    if not (old.is_ginny and new.is_ginny and {*old.features} <= {*new.features}):
        return False
    return all(old.options[name] <= new.options[name] for name in ("width", "depth"))


def grow(
    weights: Weights, source: Architecture, target: Architecture, rng: np.random.Generator
) -> Weights:
    """Return weights for the larger `target` that compute what the `source` network does.

    The old weights are copied into their places in the larger arrays. The weights into each new
    hidden unit are random, and the weights from it to the rest of the network are zero, so it
    changes nothing at first. If both sets of weights were zero, neither would get a gradient, and
    the unit could never learn.
    """
    old, new = source.ginny_shape(), target.ginny_shape()
    grown = new.initial_weights(rng)
    state = np.arange(old.width)
    pooled = np.concatenate([state, new.width + state])
    spare = new.group_channels - old.group_channels
    message = np.where(state < old.group_channels, state, state + spare)
    # The new blocks are spread among the old ones, but the first block is always an old one.
    blocks = np.arange(old.depth) * new.depth // old.depth
    columns = feature_columns(target.features)
    features = np.array([columns.index(column) for column in feature_columns(source.features)])
    places: dict[str, tuple[np.ndarray, ...]] = {
        "embed": (features, state),
        "embed_bias": (state,),
        "message": (blocks, state, np.concatenate([message, new.width + message])),
        "message_bias": (blocks, message),
        "context": (blocks, pooled, message),
        "update": (blocks, message, state),
        "head": (state, state),
        "head_bias": (state,),
        "cell_out": (state, np.arange(weights["cell_out"].shape[1])),
        "value": (pooled, state),
        "value_bias": (state,),
        "value_out": (state,),
    }
    kept = [output_weight(name) for name in dict(old.outputs.items() & new.outputs.items())]
    places |= dict.fromkeys(kept, (state,))
    for name in ("embed", "update", "cell_out", "value_out", *kept):
        grown[name][:] = 0
    grown["value"][:, state] = 0
    # The state's new channels are zero, which lowers its root mean square. Normalising the state
    # therefore makes the old channels larger than before, and the weights that read the normalised
    # state shrink to make up for that.
    shrink = (old.width / new.width) ** 0.5
    for name, axes in places.items():
        scale = shrink if name in ("message", "context", "head") else 1
        grown[name][np.ix_(*axes)] = weights[name] * scale
    return grown
