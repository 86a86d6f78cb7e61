"""This module lists the sets of input features, and says where each set's columns lie."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ytrain.errors import require_range
from ytrain.plugins import Registry

FEATURE_VERSION = 1  # a model is tied to the feature version that it was trained on
BASE_COLUMNS = 9  # the columns for the stones and sides, which come before all the sets

# A set's function takes a position's neighbours, sides, stones and player to move, and returns an
# array [cell, column].
Compute = Callable[[np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]
Function = TypeVar("Function", bound=Compute)


class FeatureSet(NamedTuple):
    columns: int
    compute: Compute | None = None  # None for the built-in sets, which compute.py fills together


# These are the built-in sets in the order of their columns, each with its number of columns.
BUILT_IN_SETS = {"groups": 9, "distance": 11, "two_distance": 11, "bridges": 19, "templates": 11}
FEATURE_SETS = Registry("feature set", {k: FeatureSet(n) for k, n in BUILT_IN_SETS.items()})


def register_features(name: str, columns: int) -> Callable[[Function], Function]:
    """Return a decorator that registers a feature set, for listing in `network.features`.

    The decorated function takes one position's `(neighbours, sides, stones, to_move)`, and returns
    an array `[cell, column]`. The arguments match the attributes of the same names on `Board` and
    `Position`, and each cell's neighbours are listed in order around that cell. The function runs
    for every position that is searched.

    Args:
        name: The set's name, in lower-case letters, digits and `_`.
        columns: The number of features for each cell, from 1 to 1,024.

    Raises:
        YtrainError: If the name is taken or malformed, or `columns` is out of range.

    Example:
        >>> @ytrain.register_features("example_degree", columns=1)
        ... def degree(neighbours, sides, stones, to_move):
        ...     return (neighbours >= 0).sum(axis=1, keepdims=True) / 6
    """
    require_range("columns", columns, 1, 1024)

    def register(function: Function) -> Function:
        FEATURE_SETS.add(name, FeatureSet(columns, function), function)
        return function

    return register


def in_column_order(sets: Sequence[str]) -> tuple[str, ...]:
    """Return the sets in the fixed order of their columns, and refuse any unknown set."""
    known = {name: FEATURE_SETS[name] for name in sets}
    return tuple(name for name in FEATURE_SETS if name in known)


def feature_columns(sets: Sequence[str]) -> list[tuple[str, int]]:
    """Return, for each column, the name of its set and its index within that set.

    The base columns belong to no set, so the name is an empty string for them.
    """
    widths = {"": BASE_COLUMNS} | {k: FEATURE_SETS[k].columns for k in in_column_order(sets)}
    return [(name, place) for name, width in widths.items() for place in range(width)]


def num_features(sets: Sequence[str]) -> int:
    """Return the number of columns that these sets have, with the base columns included."""
    return BASE_COLUMNS + sum(FEATURE_SETS[name].columns for name in {*sets})


def is_compact(sets: Sequence[str]) -> bool:
    """Return whether these sets can be stored as bytes, which only the built-in ones can."""
    return BUILT_IN_SETS.keys() >= {*sets}
