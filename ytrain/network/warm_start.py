"""This module warm-starts a network from another's weights, even if their designs differ."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ytrain.errors import YtrainError
from ytrain.features.sets import feature_columns
from ytrain.network.architecture import Architecture
from ytrain.network.backends import initial_weights, weight_names
from ytrain.network.ginny_shape import BLOCKS, GinnyShape, Weights, output_weight
from ytrain.network.growth import can_grow, grow

_GINNY_SHAPES = GinnyShape(16, 1, 0).shapes  # Only the names and the numbers of axes matter.


class WarmStart(NamedTuple):
    """A warm start holds the new network's weights, and says which came from the old model."""

    weights: Weights
    copied: list[str]  # the new weights that came from the model, wholly or in part
    unused: list[str]  # the model's weights that were left out, wholly or in part

    def describe(self, model: str) -> str:
        """Return a report for the user of what was copied, what starts fresh and what is unused."""
        fresh = [name for name in self.weights if name not in self.copied]
        lines = [f"Copied from {model}: {_listed(self.copied)}."]
        lines.append(f"Starting fresh: {_listed(fresh) or 'nothing'}.")
        if self.unused:
            lines.append(f"Left out of {model}, wholly or in part: {_listed(self.unused)}.")
        return "\n".join(lines)


def warm_start(
    weights: Weights, source: Architecture, target: Architecture, seed: int
) -> WarmStart:
    """Copy every weight that fits the target, and initialise the rest from the seed.

    A weight fits if its name and shape are the same. Ginny is the built-in network, and other
    designs may use its embedding, blocks and heads. The weights of those parts fit even if their
    module's path differs. Old and new blocks are paired in the order in which the networks use
    them. If the target is a Ginny at least as large as the source, the weights are grown to fit;
    see growth.py.

    Raises:
        YtrainError: If no weight fits.
    """
    if can_grow(source, target):
        grown = grow(weights, source, target, np.random.default_rng(seed))
        changed = source.options["outputs"].items() ^ target.options["outputs"].items()
        apart = {output_weight(name) for name, _ in changed}
        return WarmStart(grown, [n for n in grown if n not in apart], sorted(apart & {*weights}))
    new = {name: np.array(array) for name, array in initial_weights(target, seed).items()}
    old = {name: weights[name] for name in weight_names(source) if name in weights}
    old |= {n: _for_features(x, source, target) for n, x in old.items() if _leaf(n) == "embed"}
    copied, unused = set[str](), set(weights)
    for leaf in {*map(_leaf, new)}:
        written, used = _copy_in_order(old, new, leaf) if _is_of_ginny(leaf) else (set(), set())
        if not written:
            written = used = _copy_by_name(old, new, leaf)
        copied, unused = copied | written, unused - used
    if not copied:
        raise YtrainError(
            f"no weight of the model in init= fits the design {target.design}, by name and shape;"
            " give the design the model's width, or leave init= out"
        )
    return WarmStart(new, [name for name in new if name in copied], sorted(unused))


def _leaf(name: str) -> str:
    """Return a weight's name without the path of its module."""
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


def _copy_by_name(old: Weights, new: Weights, leaf: str) -> set[str]:
    names = {
        n for n in old.keys() & new.keys() if _leaf(n) == leaf and old[n].shape == new[n].shape
    }
    for name in names:
        new[name][...] = old[name]
    return names


def _copy_in_order(old: Weights, new: Weights, leaf: str) -> tuple[set[str], set[str]]:
    """Copy Ginny's weights whose `_leaf` is `leaf`, pairing old with new in their order of use.

    Return the names of the new weights that were written, and of the old ones used in full.
    """
    sources, targets = _units(old, leaf), _units(new, leaf)
    written, used = set(), set()
    for (origin, source), (name, target) in zip(sources, targets, strict=False):
        if source.shape == target.shape:
            target[...] = source
            written.add(name)
            used.add(origin)
    # If the new network has more blocks than the old, the extra blocks' `update` weights are set to
    # zero. Those blocks then pass their input on unchanged until they are trained.
    if leaf == "update" and written:
        for _, target in targets[len(sources) :]:
            target[...] = 0
    return written, used - {origin for origin, _ in sources[len(targets) :]}


def _units(weights: Weights, leaf: str) -> list[tuple[str, np.ndarray]]:
    """Return the name and a view of each weight whose `_leaf` is `leaf`, in order.

    An array that stacks the weights of several blocks gives a separate view for each block.
    """
    units = []
    for name in (name for name in weights if _leaf(name) == leaf):
        array = weights[name]
        if leaf in BLOCKS:
            one_block = array.shape[1 - len(_GINNY_SHAPES[leaf]) :]
            units += [(name, unit) for unit in array.reshape(-1, *one_block)]
        else:
            units.append((name, array))
    return units


def _listed(names: Iterable[str]) -> str:
    """Format weights' names, grouped by module as in `Dense_0 (bias, kernel)`."""
    modules: dict[str, list[str]] = {}
    for name in names:
        modules.setdefault(name.rpartition("/")[0], []).append(_leaf(name))
    joined = {module: ", ".join(sorted(leaves)) for module, leaves in modules.items()}
    return ", ".join(f"{module} ({own})" if module else own for module, own in joined.items())
