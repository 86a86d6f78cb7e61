"""Start a network from the weights of another, whose design or outputs may differ."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ytrain.errors import YtrainError
from ytrain.features.sets import feature_columns
from ytrain.network.architecture import Architecture
from ytrain.network.backends import initial_weights
from ytrain.network.ginny_shape import BLOCKS, GinnyShape, Weights, output_weight
from ytrain.network.growth import can_grow, grow

_GINNY_SHAPES = GinnyShape(16, 1, 0).shapes  # only their names and numbers of axes matter


class WarmStart(NamedTuple):
    weights: Weights
    copied: list[str]  # the names of the weights that came from the model, wholly or in part

    def describe(self, model: str) -> str:
        fresh = [name for name in self.weights if name not in self.copied]
        return (
            f"Copied from {model}: {_listed(self.copied)}.\n"
            f"Starting fresh: {_listed(fresh) or 'nothing'}."
        )


def warm_start(
    weights: Weights, source: Architecture, target: Architecture, seed: int
) -> WarmStart:
    """Copy every weight that fits the target, and initialise the rest from the seed.

    A weight fits where its name and shape are the same. The weights of Ginny's public parts fit in
    whichever module they lie, and its blocks are matched in order, however they are stacked.

    Raises:
        YtrainError: If no weight fits.
    """
    if can_grow(source, target):
        grown = grow(weights, source, target, np.random.default_rng(seed))
        fresh = dict(target.options["outputs"].items() - source.options["outputs"].items())
        return WarmStart(grown, [name for name in grown if name not in map(output_weight, fresh)])
    new = {name: np.array(array) for name, array in initial_weights(target, seed).items()}
    old = {
        name: _for_features(array, source, target) if _leaf(name) == "embed" else array
        for name, array in weights.items()
    }
    copied = set[str]()
    for leaf in filter(_is_of_ginny, {*map(_leaf, new)}):
        copied |= _copy_in_order(old, new, leaf)
    for name, array in new.items():
        if name not in copied and name in old and old[name].shape == array.shape:
            array[...] = old[name]
            copied.add(name)
    if not copied:
        raise YtrainError(
            f"no weight of the model in init= fits the design {target.design}, by name and shape;"
            " give the design the model's width, or leave init= out"
        )
    return WarmStart(new, [name for name in new if name in copied])


def _leaf(name: str) -> str:
    return name.rpartition("/")[2]


def _is_of_ginny(leaf: str) -> bool:
    return leaf in _GINNY_SHAPES or leaf.endswith("_output")


def _for_features(embed: np.ndarray, source: Architecture, target: Architecture) -> np.ndarray:
    """Give Ginny's embedding a row for each of the target's features, with zeros for new ones."""
    columns = feature_columns(source.features)
    if embed.shape[:-1] != (len(columns),):
        return embed
    rows = dict(zip(columns, embed, strict=True))
    return np.stack([rows.get(column, 0 * embed[0]) for column in feature_columns(target.features)])


def _copy_in_order(old: Weights, new: Weights, leaf: str) -> set[str]:
    """Copy one kind of Ginny's weights, and return the names of those that received some."""
    sources, targets = _units(old, leaf), _units(new, leaf)
    copied = set()
    for (_, source), (name, target) in zip(sources, targets, strict=False):
        if source.shape == target.shape:
            target[...] = source
            copied.add(name)
    if leaf == "update" and copied:  # so that further blocks change nothing until they have learnt
        for _, target in targets[len(sources) :]:
            target[...] = 0
    return copied


def _units(weights: Weights, leaf: str) -> list[tuple[str, np.ndarray]]:
    """Return views of the weights of this kind in their modules' order, with stacks taken apart."""
    units = []
    for name in _in_natural_order(name for name in weights if _leaf(name) == leaf):
        array = weights[name]
        if leaf in BLOCKS:
            one_block = array.shape[1 - len(_GINNY_SHAPES[leaf]) :]
            units += [(name, unit) for unit in array.reshape(-1, *one_block)]
        else:
            units.append((name, array))
    return units


def _in_natural_order(names: Iterable[str]) -> list[str]:
    """Sort as Flax numbers its modules, with `GinnyBlocks_10` after `GinnyBlocks_9`."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))


def _listed(names: Iterable[str]) -> str:
    """List weights with those of one module together, as in `Dense_0 (bias, kernel)`."""
    modules: dict[str, list[str]] = {}
    for name in _in_natural_order(names):
        modules.setdefault(name.rpartition("/")[0], []).append(_leaf(name))
    joined = {module: ", ".join(leaves) for module, leaves in modules.items()}
    return ", ".join(f"{module} ({own})" if module else own for module, own in joined.items())
