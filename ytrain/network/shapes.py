"""This module chooses the few fixed shapes that JAX compiles for, and divides batches among them.

JAX compiles a function again for every new shape of its arrays, so each batch is cut into runs of
positions, and each run is padded to one of these shapes. A shape has a number of cells, a number of
positions, and a number of slots in which each cell lists its neighbours.
"""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ytrain.batch import Batch

_LEAST_CELLS, _USUAL_SLOTS = 128, 6
# A shape's room for positions is its number of cells divided by this. Boards with fewer cells than
# this use up the shape's positions first, and leave some of its cells as padding.
_CELLS_PER_POSITION = 20
_HALVINGS = 4
# These limit a shape's cells. On a CPU, a larger shape gains nothing, as it does not fit in the
# cache.
_MOST_CELLS = {"cpu": 2048, "kernel": 2048, "gpu": 1 << 17}
# Each call has a fixed overhead, which equals the cost of about this many cells.
_CELLS_PER_CALL = {"cpu": 384, "kernel": 64, "gpu": 1 << 14}


class Shape(NamedTuple):
    """A shape gives a padded batch's size. One cell and one position must stay free as padding."""

    cells: int
    positions: int
    slots: int


class Load(NamedTuple):
    """A load describes the batches to expect, as estimated from a training run's options."""

    cells: int  # the number of cells in a usual batch
    most_cells: int  # the number of cells on the largest board
    most_neighbours: int


ANY_LOAD = Load(cells=2048, most_cells=255, most_neighbours=10)


@dataclass(frozen=True)
class Shapes:
    """This is the set of shapes to which one evaluator or learner pads its batches."""

    sizes: tuple[int, ...]  # the shapes' numbers of cells, in ascending order
    slots: int
    # This is "cpu", "gpu" or "kernel". With "kernel", ytrain's own compiled CPU code runs the
    # network, and JAX computes only the losses.
    device: str

    @classmethod
    def for_load(cls, load: Load, device: str) -> "Shapes":
        """Return shapes for a usual batch and for fractions of it. Every expected board fits."""
        top = max(
            min(_power_of_two(load.cells), _MOST_CELLS[device]), _power_of_two(load.most_cells + 1)
        )
        sizes = {max(top >> k, _LEAST_CELLS) for k in range(_HALVINGS)}
        sizes |= {max(top * 3 // 4, _LEAST_CELLS), min(top, 768 if device == "cpu" else 2048)}
        return cls(tuple(sorted(sizes)), load.most_neighbours, device)

    @classmethod
    def for_play(cls, slots: int, device: str) -> "Shapes":
        """Return shapes for any number of positions whose cells have at most `slots` neighbours."""
        sizes = (128, 512, 2048) if device == "cpu" else (2048, 8192, 32768)
        return cls(sizes, 6 if slots <= 6 else 12 if slots <= 12 else _power_of_two(slots), device)

    @classmethod
    def for_kernel(cls, load: Load) -> "Shapes":
        """Return a single shape, since padding costs little when JAX computes only the losses."""
        cells = max(_MOST_CELLS["kernel"], _power_of_two(load.most_cells + 1))
        return cls((cells,), load.most_neighbours, "kernel")

    def fitting(self, batch: Batch) -> "Shapes":
        """Return these shapes, enlarged if need be for boards that the options did not foresee."""
        if self.fits(batch):
            return self
        cells = max(_power_of_two(int(np.diff(batch.starts).max()) + 1), self.sizes[-1])
        slots = max(batch.neighbours.shape[1], self.slots)
        return replace(self, sizes=tuple(sorted({*self.sizes, cells})), slots=slots)

    def __iter__(self) -> Iterator[Shape]:
        # On a CPU, a spare slot costs as much as a used one. On most boards no cell has more than
        # six neighbours, so a CPU also gets a six-slot shape of each size.
        for slots in {self.slots, _USUAL_SLOTS if self.device == "cpu" else self.slots}:
            if slots <= self.slots:
                yield from (
                    Shape(cells, cells // _CELLS_PER_POSITION, slots) for cells in self.sizes
                )

    def fits(self, batch: Batch) -> bool:
        return (
            batch.neighbours.shape[1] <= self.slots and np.diff(batch.starts).max() < self.sizes[-1]
        )

    def split(self, batch: Batch) -> Iterator[tuple[np.ndarray, Shape]]:
        """Cut the positions that `batch.wanted` marks into runs, and yield each with its shape.

        The choice is greedy: each run takes the shape with the lowest cost for each real cell.
        Positions that need more than the usual slots come last, so that few runs need the extra
        slots.
        """
        positions, fewest = np.flatnonzero(batch.wanted), min(shape.slots for shape in self)
        plain = len(positions)
        if fewest < min(batch.neighbours.shape[1], self.slots):
            crowded = np.maximum.reduceat(batch.neighbours[:, fewest], batch.starts[:-1]) >= 0
            positions = positions[crowded[positions].argsort(kind="stable")]
            plain -= int(crowded[positions].sum())
        shapes = [shape for shape in self if shape.slots == fewest]
        first, ends = 0, [0, *np.diff(batch.starts)[positions].cumsum().tolist()]
        while first < len(positions):
            _, last, shape = max(self._option(ends, first, shape) for shape in shapes)
            yield positions[first:last], shape._replace(slots=self.slots) if last > plain else shape
            first = last

    def _option(self, ends: list[int], first: int, shape: Shape) -> tuple[float, int, Shape]:
        """Fit as many positions as possible into a shape, starting at position `first`.

        Return the real cells for each unit of cost, the index after the last position that fits,
        and the shape.
        """
        last = bisect.bisect_left(ends, ends[first] + shape.cells) - 1
        last = min(last, first + shape.positions - 1)
        return (
            (ends[last] - ends[first]) / (shape.cells + _CELLS_PER_CALL[self.device]),
            last,
            shape,
        )


def _power_of_two(count: int) -> int:
    return 1 << (count - 1).bit_length()
