"""The feature sets, and where their columns lie."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ytrain.errors import require_range
from ytrain.plugins import Registry

FEATURE_VERSION = 1  # a model is tied to the version that it was trained on
BASE_COLUMNS = 9  # the stones and sides, which come before every set

# From a position's neighbours, sides, stones and player to move, to [cell, column].
Compute = Callable[[np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]
Function = TypeVar("Function", bound=Compute)


class FeatureSet(NamedTuple):
    columns: int
    compute: Compute | None = None  # the built-in sets share one pass, in compute.py


# In column order.
BUILT_IN_SETS = {"groups": 9, "distance": 11, "two_distance": 11, "bridges": 19, "templates": 11}
FEATURE_SETS = Registry("feature set", {k: FeatureSet(n) for k, n in BUILT_IN_SETS.items()})


def register_features(name: str, columns: int) -> Callable[[Function], Function]:
    """Name a function of `(neighbours, sides, stones, to_move)` that returns `[cell, column]`."""
    require_range("columns", columns, 1, 1024)

    def register(function: Function) -> Function:
        FEATURE_SETS.add(name, FeatureSet(columns, function), function)
        return function

    return register


def in_column_order(sets: Sequence[str]) -> tuple[str, ...]:
    """Columns come in one order however the sets are listed. An unknown set is an error."""
    known = {name: FEATURE_SETS[name] for name in sets}
    return tuple(name for name in FEATURE_SETS if name in known)


def feature_columns(sets: Sequence[str]) -> list[tuple[str, int]]:
    """Each column, as its set and its place in that set."""
    widths = {"": BASE_COLUMNS} | {k: FEATURE_SETS[k].columns for k in in_column_order(sets)}
    return [(name, place) for name, width in widths.items() for place in range(width)]


def num_features(sets: Sequence[str]) -> int:
    return BASE_COLUMNS + sum(FEATURE_SETS[name].columns for name in {*sets})
