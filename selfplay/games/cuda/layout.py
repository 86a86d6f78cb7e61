"""The structures of self-play's kernels, and their source."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ytrain.network.cuda.source import (
    SIZES,
    Fields,
    board_fields,
    leaf_fields,
    program_source,
    read_source,
    structure,
)
from ytrain.network.cuda.weights import weight_fields
from ytrain.search.selfplay.gumbel import VISIT_OFFSET
from ytrain.selfplay.games.trajectory import LEVELS_PER_NAT, NO_POLICY, VALUE_LEVELS

FRESH, PLAYING, FINISHED, BROKEN = range(1, 5)  # a record's status

_COURSE: list[Fields] = [
    ("played positions tries visited_moves", "i4"),
    ("seed moves_made evaluations evaluated_cells", "u8"),
    ("played_out", "?"),
]


@dataclass(frozen=True)
class Layout:
    cells: int  # one of SIZES
    slots: int
    depth: int
    nodes: int
    candidates: int

    @cached_property
    def record(self) -> np.dtype:
        """What the host and the device tell each other about a game."""
        cells = self.cells
        return structure(
            ("status", "i4"),
            *_COURSE,
            *board_fields(cells, self.slots),
            ("moves", "i2", cells),
            ("values move_values", "f4", cells),
            ("cheap", "?", cells),
            ("policies", "u1", cells * cells),
            ("visits", "i2", cells * min(self.candidates, cells), 4),  # as a `Trajectory` has them
        )

    @cached_property
    def game(self) -> np.dtype:
        """What only the device sees."""
        cells, nodes = self.cells, self.nodes
        return structure(
            *leaf_fields(cells, self.slots),
            *_COURSE,
            ("phase tried fairest half", "i4"),
            ("lean last_value", "f4"),
            ("cheap wanted", "?"),
            ("key", "u8"),
            ("root_stones", "u1", cells),
            # The two trees:
            ("sizes", "i4", 2),
            ("keys", "u8", 2, nodes),
            ("parents moves visits", "i2", 2, nodes),
            ("estimates totals", "f4", 2, nodes),
            ("decided", "?", 2, nodes),
            ("priors", "f4", 2, nodes, cells),
        )

    @cached_property
    def settings(self) -> np.dtype:
        """The weights, and the recipe's numbers."""
        return structure(
            *weight_fields(self.depth),
            ("value_scale least_spread leaning decided", "f4"),
            ("schedules", "i2", 2, self.candidates + 1, self.nodes),  # full, and then cheap
        )

    def source(self, size: int) -> str:
        constants = {
            "ROWS": 4,
            "RESIDENT": max(SIZES) // size,
            "SLOTS": self.slots,
            "DEPTH": self.depth,
            "NODES": self.nodes,
            "CANDIDATES": self.candidates,
            "VISIT_OFFSET": VISIT_OFFSET,
            "LEVELS_PER_NAT": LEVELS_PER_NAT,
            "NO_POLICY": NO_POLICY,
            "VALUE_LEVELS": VALUE_LEVELS,
            "FRESH": FRESH,
            "PLAYING": PLAYING,
            "FINISHED": FINISHED,
            "BROKEN": BROKEN,
        }
        structures = {
            "Record": self.record,
            "Leaf": structure(*leaf_fields(self.cells, self.slots)),
            "Game : Leaf": self.game,
            "Weights": structure(*weight_fields(self.depth)),
            "Settings : Weights": self.settings,
        }
        own = read_source(__package__, "search.cu", "games.cu")
        return program_source(size, constants, structures, own)
