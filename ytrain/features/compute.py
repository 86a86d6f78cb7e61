"""This module computes the features that the network reads. None of them is a coordinate.

Every feature is from the point of view of the player about to move. Where one exists for both
players, the mover's columns come first. The features come in named sets, such as "distance", and
docs/export.md lists each set's columns. A distance is the number of stones that a player must add
to make a connection, and `FAR` stands for a connection that is impossible.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Int16, Shaped, UInt8

from ytrain.batch import Batch
from ytrain.compiled import compiled, compiled_in_place
from ytrain.errors import YtrainError
from ytrain.features.connections import (
    FAR,
    VECTOR_WORDS,
    contract,
    fill_adjacent,
    fill_bridged,
    is_useless,
    measure,
)
from ytrain.features.sets import (
    BASE_COLUMNS,
    BUILT_IN_SETS,
    FEATURE_SETS,
    feature_columns,
    in_column_order,
    is_compact,
    num_features,
)
from ytrain.plugins import users_code
from ytrain.rules import EMPTY

# When "distance" is the only set, this column holds 1 for the cells of the mover's shortest wins.
ON_SHORTEST_WIN = BASE_COLUMNS + 3
_GROUPS, _DISTANCE, _TWO_DISTANCE, _BRIDGES, _TEMPLATES = range(5)

# These bits describe an empty cell. WINS means that the mover would win at once by playing there,
# THREAT that the opponent would, and DEAD that a stone there could never affect who wins.
WINS, THREAT, DEAD = 1, 2, 4

# These tables give the number that a column holds for each distance, and for each lead from -FAR
# upwards. A lead is how many fewer stones the mover needs than the opponent.
CLOSENESS = np.append(2 / (np.arange(FAR) + 1), 0).astype(np.float32)
_LEADS = np.arange(-FAR, FAR + 1)
_AS_FLOATS = (CLOSENESS, (_LEADS / (np.abs(_LEADS) + 2)).astype(np.float32))
# Compact features take one byte each. The byte holds a distance as it is, and a lead as its index
# in this list. A lead is small while both players can still connect. Once one of them is cut off,
# that player counts as needing FAR stones, and the lead is near FAR or -FAR. The list covers those
# three ranges. Rounding any other lead to the list changes its column by less than 0.015.
_BYTE_LEADS = np.r_[-FAR:-191, -63:64, 191 : FAR + 1]
LEADS_OF_BYTES = _AS_FLOATS[1][_BYTE_LEADS + FAR]
_AS_BYTES = (
    np.arange(FAR + 1, dtype=np.uint8),
    np.abs(_AS_FLOATS[1][:, None] - LEADS_OF_BYTES).argmin(axis=1).astype(np.uint8),
)


class Features(NamedTuple):
    columns: Shaped[np.ndarray, "cell feature"]  # float32, or bytes if compact
    groups: Int16[np.ndarray, " cell"]  # a stone's group's lowest cell, or an empty cell's index
    tactics: UInt8[np.ndarray, " cell"]  # WINS, THREAT and DEAD bits


def compute_features(batch: Batch, sets: Sequence[str], compact: bool = False) -> Features:
    """Return the features of a batch. A position's rows are undefined unless it is `batch.wanted`.

    With `compact`, each column is a byte, provided that the sets allow it (see `is_compact`).
    """
    cells, codes = len(batch.stones), _AS_BYTES if compact and is_compact(sets) else _AS_FLOATS
    offsets, column = _built_in_offsets(tuple(sets))
    features = Features(
        np.empty((cells, column if is_compact(sets) else num_features(sets)), codes[0].dtype),
        np.empty(cells, np.int16),
        np.empty(cells, np.uint8),
    )
    _compute(*batch, offsets, codes[0], codes[1], *features)
    if column < features.columns.shape[1]:
        for name in in_column_order([name for name in sets if name not in BUILT_IN_SETS]):
            width = FEATURE_SETS[name].columns
            _fill_plugin_set(name, batch, features.columns[:, column : column + width])
            column += width
    return features


@cache
def _built_in_offsets(sets: tuple[str, ...]) -> tuple[np.ndarray, int]:
    """Return the first column of each built-in set, and the first column after all of them.

    A set that is not in `sets` gets -1.
    """
    offsets, column = np.full(len(BUILT_IN_SETS), -1), BASE_COLUMNS
    for index, (name, width) in enumerate(BUILT_IN_SETS.items()):
        if name in sets:
            offsets[index] = column
            column += width
    return offsets, column


def byte_columns(sets: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return which compact columns hold a distance, and which a lead. The rest hold 0 or 1."""
    first = {"distance": 0, "two_distance": 0, "bridges": 8, "templates": 0}
    places = np.array([place - first.get(name, FAR) for name, place in feature_columns(sets)])
    return (places >= 0) & (places < 10), places == 10


def _fill_plugin_set(name: str, batch: Batch, columns: np.ndarray) -> None:
    compute = FEATURE_SETS[name].compute
    assert compute is not None
    with users_code(f"the feature set {name}"):
        for position in np.flatnonzero(batch.wanted).tolist():
            cells, mover = batch.cells(position), int(batch.to_move[position])
            sides, wanted = np.ascontiguousarray(batch.sides[:, cells]), columns[cells].shape
            found = np.asarray(compute(batch.neighbours[cells], sides, batch.stones[cells], mover))
            if found.shape != wanted:
                raise YtrainError(f"it must return the shape {wanted}, not {found.shape}")
            columns[cells] = found


@compiled
def _compute(
    starts: np.ndarray,
    all_neighbours: np.ndarray,
    all_sides: np.ndarray,
    all_stones: np.ndarray,
    to_move: np.ndarray,
    wanted: np.ndarray,
    offsets: np.ndarray,
    closeness: np.ndarray,
    leads: np.ndarray,
    all_columns: np.ndarray,
    all_groups: np.ndarray,
    all_tactics: np.ndarray,
) -> None:
    most = 0
    for position in range(len(to_move)):
        most = max(most, starts[position + 1] - starts[position])
    words = -(-most // (64 * VECTOR_WORDS)) * VECTOR_WORDS
    graphs = np.empty((2, most + 1, words), np.int64)  # without and with bridges
    sides = np.empty((2, 2, most), np.uint8)
    links = np.empty((most, words), np.int64)
    reach = np.empty(most, np.uint8)
    touching = np.empty(most, np.int16)
    bridged_groups = np.empty(most, np.int16)
    distances = np.empty((5, most), np.uint8)
    seeds = np.zeros((FAR, words), np.int64)
    sets = np.empty((4, words), np.int64)
    queue = np.empty(most, np.uint16)
    needs = np.empty((2, 2), np.int64)
    uses_bridges = offsets[_BRIDGES] >= 0 or offsets[_TEMPLATES] >= 0

    for position in range(len(to_move)):
        if not wanted[position]:
            continue
        start, end, mover = starts[position], starts[position + 1], to_move[position]
        neighbours, stones = all_neighbours[start:end], all_stones[start:end]
        columns, groups = all_columns[start:end], all_groups[start:end]
        tactics = all_tactics[start:end]
        for cell in range(end - start):
            sides[0, 0, cell] = all_sides[0, start + cell]
            sides[0, 1, cell] = all_sides[1, start + cell]
            groups[cell], tactics[cell] = cell, 0
        _write_stones(stones, sides[0], mover, columns)
        fill_adjacent(neighbours, graphs[0])
        if uses_bridges:
            fill_bridged(neighbours, stones, graphs[0], sides[0], graphs[1], sides[1])

        for bridged in range(1 + uses_bridges):
            reach_at = offsets[_BRIDGES if bridged else _GROUPS]
            one_at = reach_at + 8 if bridged and reach_at >= 0 else -1
            measures_at = (
                one_at if bridged else offsets[_DISTANCE],
                offsets[_TEMPLATES if bridged else _TWO_DISTANCE],
            )
            for player in range(2):
                colour = mover ^ player
                labels = bridged_groups if bridged else groups
                own_sides = sides[bridged, colour]
                contract(
                    graphs[bridged], own_sides, stones, colour, links, reach, touching, labels,
                    sets, queue,
                )  # fmt: skip
                if reach_at >= 0:
                    _write_reach(reach, touching, columns, reach_at + 4 * player)
                if not bridged:
                    _mark_tactics(links, reach, stones, player, tactics)
                for two in range(2):
                    if measures_at[two] >= 0:
                        need = measure(links, reach, stones, two == 1, distances, seeds, sets)
                        _write_distances(
                            distances, need, closeness, columns, measures_at[two] + 5 * player
                        )
                        needs[two, player] = need
            for two in range(2):
                if measures_at[two] >= 0:
                    lead = leads[needs[two, 1] - needs[two, 0] + FAR]
                    for cell in range(end - start):
                        columns[cell, measures_at[two] + 10] = lead
        if offsets[_GROUPS] >= 0:
            for cell in range(end - start):
                columns[cell, offsets[_GROUPS] + 8] = tactics[cell] & DEAD != 0


@compiled_in_place
def _write_stones(stones: np.ndarray, sides: np.ndarray, mover: int, columns: np.ndarray) -> None:
    for cell in range(len(stones)):
        columns[cell, 0] = stones[cell] == EMPTY
        for player in range(2):
            columns[cell, 1 + 4 * player] = stones[cell] == mover ^ player
            for side in range(3):
                columns[cell, 2 + 4 * player + side] = sides[mover ^ player, cell] >> side & 1


@compiled_in_place
def is_on_rim(columns: np.ndarray, cell: int) -> bool:
    sides = 0.0
    for side in range(3):
        sides += columns[cell, 2 + side] + columns[cell, 6 + side]
    return sides > 0


@compiled_in_place
def _write_reach(reach: np.ndarray, touching: np.ndarray, columns: np.ndarray, at: int) -> None:
    first = max(at, 0)  # tells the compiler that no index below wraps around
    for cell in range(len(columns)):
        for side in range(3):
            columns[cell, first + side] = reach[cell] >> side & 1
        columns[cell, first + 3] = touching[cell] >= 2


@compiled_in_place
def _mark_tactics(
    links: np.ndarray, reach: np.ndarray, stones: np.ndarray, player: int, tactics: np.ndarray
) -> None:
    for cell in range(len(stones)):
        if stones[cell] == EMPTY:
            tactics[cell] |= (reach[cell] == 7) << player
            # The game has no draws, so a cell that cannot change whether one player wins cannot
            # change whether the other does. A cell that is useless to either is therefore dead.
            tactics[cell] |= DEAD * is_useless(links, reach, len(stones), cell)


@compiled_in_place
def _write_distances(
    distances: np.ndarray, need: int, closeness: np.ndarray, columns: np.ndarray, at: int
) -> None:
    first = max(at, 0)
    for cell in range(len(columns)):
        for side in range(3):
            columns[cell, first + side] = closeness[distances[side, cell]]
        through = distances[3, cell]
        columns[cell, first + 3] = closeness[through - need + 1 if through < FAR else FAR]
        columns[cell, first + 4] = closeness[need]
