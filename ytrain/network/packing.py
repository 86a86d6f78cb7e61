"""This module writes positions into the buffers that go to a device, without holding the GIL."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int16, Int32, Shaped
from numpy.typing import DTypeLike

from ytrain.batch import Batch
from ytrain.boards.board import MAX_CELLS
from ytrain.compiled import compiled_in_place
from ytrain.features.compute import Features
from ytrain.network.shapes import Shape

# These random odd numbers are the multipliers in the hash of a board's neighbours.
_SLOT_KEYS = np.random.default_rng(0).integers(2**63, size=MAX_CELLS + 1) | 1


class Packed(NamedTuple):
    """These arrays hold positions compactly, padded to a `Shape`, for sending to a device.

    `graph.expand` makes a `Graph` from them and the rows of a `BoardTable`.
    """

    columns: Shaped[np.ndarray, "cell feature"]
    groups: Int16[np.ndarray, " cell"]  # each cell's group, numbered within its position
    sizes: Int32[np.ndarray, " position"]
    boards: Int32[np.ndarray, " position"]  # the table's row for each position's first cell


def blank(shape: Shape, width: int, kind: DTypeLike) -> Packed:
    """Return packed arrays that hold only padding, with `width` feature columns of type `kind`."""
    columns, groups = np.zeros((shape.cells, width), kind), np.zeros(shape.cells, np.int16)
    return Packed(columns, groups, *np.zeros((2, shape.positions), np.int32))


class BoardTable:
    """This table has a row for each cell of each board, which lists the cell's neighbours.

    Positions refer to their board by its first row, so a board that is already in the table need
    not be sent to the device again.
    """

    def __init__(self, rows: int, slots: int) -> None:
        self.rows = np.full((rows, slots), -1, np.int16)
        self.used = 0
        # Each entry of this hash table holds a board's hash and the board's first row.
        self._index = np.zeros((2, 1 << rows.bit_length()), np.int64)

    def clear(self) -> None:
        self.used = self._index[:] = 0

    def pack(
        self, batch: Batch, features: Features, positions: np.ndarray, shape: Shape
    ) -> tuple[Packed, np.ndarray]:
        """Pack some of a batch's positions, and add their boards to the table if they are new.

        Also return each packed cell's index in the batch. The table must have room for
        `shape.cells` more rows.
        """
        columns = features.columns
        packed = blank(shape, columns.shape[1], columns.dtype)
        origins = np.empty(shape.cells, np.int64)
        self.used, cells = _pack(
            batch.starts, batch.neighbours, columns.reshape(-1), features.groups, positions,
            packed.columns.reshape(-1), *packed[1:], origins, self.rows, self.used, self._index,
        )  # fmt: skip
        return packed, origins[:cells]


@compiled_in_place
def _pack(
    starts: np.ndarray,
    neighbours: np.ndarray,
    all_columns: np.ndarray,
    all_groups: np.ndarray,
    positions: np.ndarray,
    columns: np.ndarray,
    groups: np.ndarray,
    sizes: np.ndarray,
    boards: np.ndarray,
    origins: np.ndarray,
    table: np.ndarray,
    used: int,
    index: np.ndarray,
) -> tuple[int, int]:
    at, width = 0, len(columns) // len(groups)
    for number, position in enumerate(positions):
        start, cells = starts[position], starts[position + 1] - starts[position]
        source, target = all_columns[start * width :], columns[at * width :]
        for item in range(cells * width):
            target[item] = source[item]
        for cell in range(cells):
            groups[at + cell], origins[at + cell] = all_groups[start + cell], start + cell
        sizes[number], at = cells, at + cells
        boards[number], used = _find_board(neighbours[start : start + cells], table, used, index)
    return used, at


@compiled_in_place
def _find_board(
    rings: np.ndarray, table: np.ndarray, used: int, index: np.ndarray
) -> tuple[int, int]:
    """Add a board to the table if it is new, and return its first row and the count of used rows.

    Boards are told apart by a hash of their neighbours. If two hashes fall on the same entry of
    `index`, the newer replaces the older. The older board is then added again when it is next
    needed.
    """
    key, slots = np.int64(len(rings)), min(rings.shape[1], table.shape[1])
    for cell in range(len(rings)):
        row = 0
        for slot in range(slots):  # Spare slots add nothing, however many there are.
            row += (rings[cell, slot] + 1) * _SLOT_KEYS[slot]
        key = (key ^ key >> 29) * _SLOT_KEYS[-1] + row
    key |= 1
    entry = key >> 20 & index.shape[1] - 1
    if index[0, entry] == key:
        return index[1, entry], used
    index[0, entry], index[1, entry] = key, used
    for cell in range(len(rings)):
        for slot in range(table.shape[1]):
            table[used + cell, slot] = rings[cell, slot] if slot < slots else -1
    return used, used + len(rings)
