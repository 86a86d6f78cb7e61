"""Which boards self-play uses, and how their sizes grow over a run."""

import math
from dataclasses import dataclass

import numpy as np

from ytrain.boards import Board, make_board
from ytrain.boards.families import is_seedless
from ytrain.errors import YtrainError, require_range

_FAMILIES = ("triangle", "bent", "mudcrack", "hex")
_OBLONG_SHARE = 0.1  # of Hex boards


@dataclass(frozen=True)
class BoardsConfig:
    triangle: float
    bent: float
    mudcrack: float
    hex: float
    min_cells: int
    start_cells: int
    max_cells: int
    growth_steps: int
    skew: float
    named: tuple[str, ...]
    named_share: float

    def __post_init__(self) -> None:
        for family in _FAMILIES:
            require_range(f"boards.{family}", getattr(self, family), 0)
        if not any(getattr(self, family) for family in _FAMILIES):
            raise YtrainError(f"one of boards.{', boards.'.join(_FAMILIES)} must be above 0")
        require_range("boards.min_cells", self.min_cells, 9, 1000)
        require_range("boards.start_cells", self.start_cells, 9, 1000)
        require_range("boards.max_cells", self.max_cells, self.min_cells, 1000)
        require_range("boards.growth_steps", self.growth_steps, 1)
        require_range("boards.skew", self.skew, -10, 10)
        require_range("boards.named_share", self.named_share, 0, 1)


def _bent_cells(side: int) -> int:
    core, rings = side // 2 + 1, (side - 1) // 2
    return core * (core + 1) // 2 + sum(3 * (core - 1 + ring) for ring in range(1, rings + 1))


_CELLS = {
    "triangle": {side: side * (side + 1) // 2 for side in range(3, 38)},
    "bent": {side: _bent_cells(side) for side in range(3, 25)},
    "mudcrack": {cells: cells for cells in range(9, 1001)},
    "hex": {side: side * side for side in range(3, 20)},
}


class BoardMix:
    """Holds the named boards themselves, so that it can travel to a machine without their files."""

    def __init__(self, config: BoardsConfig) -> None:
        self._config = config
        self._named = [make_board(name, np.random.default_rng(0)) for name in config.named]
        self.most_cells = max([config.max_cells, *(board.num_cells for board in self._named)])
        shares = np.array([getattr(config, family) for family in _FAMILIES])
        self._shares = shares / shares.sum()

    def largest(self, step: int) -> int:
        """The curriculum: the size limit at this step."""
        config, grown = self._config, min(1, step / self._config.growth_steps)
        start = min(max(config.start_cells, config.min_cells), config.max_cells)
        return round(start + (config.max_cells - start) * grown)

    def draw(self, step: int, rng: np.random.Generator) -> Board:
        config, top = self._config, self.largest(step)
        if self._named and rng.random() < config.named_share:
            index = rng.integers(len(self._named))
            name = config.named[index]
            return make_board(name, rng) if is_seedless(name) else self._named[index]
        family = _FAMILIES[rng.choice(len(_FAMILIES), p=self._shares)]
        power = config.skew or 1e-6  # a skew of 0 is the limit: uniform in the logarithm
        wanted = rng.uniform(*sorted([config.min_cells**power, top**power])) ** (1 / power)
        allowed = [size for size, cells in _CELLS[family].items() if cells <= top]
        size = min(allowed, key=lambda size: abs(math.log(_CELLS[family][size] / wanted)))
        if family == "hex" and rng.random() < _OBLONG_SHARE:
            return make_board("hex:{}x{}".format(*rng.permutation([size, size - 1])))
        return make_board(f"{family}:{size}", rng)
