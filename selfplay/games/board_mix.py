"""This module chooses the boards for self-play.

The limit on a board's number of cells rises as training goes on. That schedule is the curriculum.
"""

import bisect
import math
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Annotated

import numpy as np

from ytrain.boards import Board, make_board
from ytrain.boards.families import FAMILIES, Family, is_seedless
from ytrain.config.ranges import Positive, Share, within
from ytrain.errors import HUGE, YtrainError, require_range

# A name without a seed, such as `mudcrack:120`, gives a new random board for each game. A cell of
# such a board may have this many more neighbours than any cell of the one sample that is measured.
_SPARE_SLOTS = 2
_OBLONG_SHARE = 0.1  # the share of Hex boards that are not square


@dataclass(frozen=True)
class BoardsConfig:
    triangle: float
    bent: float
    mudcrack: float
    hex: float
    min_cells: Annotated[int, within(9, 1000)]
    start_cells: Annotated[int, within(9, 1000)]
    max_cells: int
    growth_steps: Positive
    skew: Annotated[float, within(-10, 10)]
    focus_min: Annotated[int, within(9, 1000)]
    focus_max: int
    focus_share: Share
    named: tuple[str, ...]
    named_share: Share
    plugin_shares: dict[str, float] = field(default_factory=dict)  # from the options boards.NAME

    @property
    def shares(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in FAMILIES.built_in} | self.plugin_shares

    def __post_init__(self) -> None:
        for family, share in self.shares.items():
            require_range(f"boards.{family}", share, 0, HUGE)
        if not any(self.shares.values()):
            raise YtrainError(f"one of boards.{', boards.'.join(self.shares)} must be above 0")
        require_range("boards.max_cells", self.max_cells, self.min_cells, 1000)
        require_range("boards.focus_max", self.focus_max, self.focus_min, 1000)


class BoardMix:
    """A mix is the distribution that each game's board is drawn from.

    A draw either picks one of the boards in `boards.named`, or picks a family and then a size. To
    pick the size, it draws a number of cells n, up to the curriculum's limit, such that n to the
    power `boards.skew` is uniformly distributed. It then takes the family's size whose number of
    cells is nearest to n. The mix holds the named boards themselves, so it can be sent to a machine
    that lacks their files.
    """

    def __init__(self, config: BoardsConfig) -> None:
        self._config = config
        self._named = [make_board(name, np.random.default_rng(0)) for name in config.named]
        self._families = [name for name, share in config.shares.items() if share]
        smallest = (_cells(FAMILIES[name], FAMILIES[name].sizes[0]) for name in self._families)
        self.most_cells = max(config.max_cells, *smallest, *(b.num_cells for b in self._named))
        shares = np.array([config.shares[name] for name in self._families])
        self._shares = shares / shares.sum()

    @cached_property
    def most_neighbours(self) -> int:
        """Return the most neighbours that a cell may have. A random board with more is redrawn."""
        counts = [
            board.rings.shape[1] + is_seedless(name) * _SPARE_SLOTS
            for name, board in zip(self._config.named, self._named, strict=True)
        ]
        for name in self._families:
            family = FAMILIES[name]
            top = _nearest_size(family, self._config.max_cells, self._config.max_cells)
            if family.seeded:
                counts += [family.make(top, seed).rings.shape[1] + 1 for seed in range(4)]
            else:
                sizes = range(family.sizes[0], top + 1)
                counts += [make_board(f"{name}:{size}").neighbours.shape[1] for size in sizes]
        return max(counts)

    @cached_property
    def mean_cells(self) -> int:
        """Estimate the mean number of cells in a board once the curriculum has ended."""
        rng = np.random.default_rng(0)
        return sum(self.draw(self._config.growth_steps, rng).num_cells for _ in range(32)) // 32

    def largest(self, step: int) -> int:
        """Return the curriculum's limit on cells at this step. The limit grows linearly."""
        config, grown = self._config, min(1, step / self._config.growth_steps)
        start = min(max(config.start_cells, config.min_cells), config.max_cells)
        return round(start + (config.max_cells - start) * grown)

    def draw(self, step: int, rng: np.random.Generator) -> Board:
        """Return a random board for a game that starts at this training step."""
        while (board := self._draw(step, rng)).neighbours.shape[1] > self.most_neighbours:
            pass
        return board

    def _draw(self, step: int, rng: np.random.Generator) -> Board:
        config, top = self._config, self.largest(step)
        if self._named and rng.random() < config.named_share:
            index = rng.integers(len(self._named))
            name = config.named[index]
            return make_board(name, rng) if is_seedless(name) else self._named[index]
        name = self._families[rng.choice(len(self._families), p=self._shares)]
        power = config.skew or 1e-6  # in the limit of skew 0, sizes are uniform on a log scale
        low, high = config.min_cells, top
        if rng.random() < config.focus_share:
            high = max(low, min(config.focus_max, top))
            low = max(low, min(config.focus_min, high // 2))
        wanted = rng.uniform(*sorted([low**power, high**power])) ** (1 / power)
        family = FAMILIES[name]
        size = _nearest_size(family, wanted, top)
        if family.oblong and rng.random() < _OBLONG_SHARE:
            return make_board("{}:{}x{}".format(name, *rng.permutation([size, size - 1])))
        board = make_board(f"{name}:{size}", rng)
        if board.num_cells > self.most_cells:
            raise YtrainError(f"the boards of {name}:{size} must all have as many cells")
        return board


@cache
def _cells(family: Family, size: int) -> int:
    return family.cells(size)


def _nearest_size(family: Family, cells: float, most: int) -> int:
    """Return the family's size whose number of cells is nearest to `cells`, on a log scale.

    Sizes with more than `most` cells are ruled out. If that leaves none, the smallest is returned.
    """
    above = bisect.bisect(family.sizes, cells, key=lambda size: _cells(family, size))
    near = [n for n in family.sizes[max(above - 1, 0) : above + 1] if _cells(family, n) <= most]
    return min(near or family.sizes[:1], key=lambda n: abs(math.log(_cells(family, n) / cells)))
