"""This module defines the structures that NumPy and self-play's CUDA kernels share."""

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

# These are the values of a record's status. BROKEN means that the network's output was not finite.
FRESH, PLAYING, FINISHED, BROKEN = range(1, 5)

# `Layout.record` and `Layout.game` both have these fields. `played` counts the stones on the board,
# `positions` counts the searched positions, and `tries` is the number of random openings from which
# the most even is chosen.
_PROGRESS_FIELDS: list[Fields] = [
    ("played positions tries visited_moves", "i4"),
    ("seed moves_made evaluations evaluated_cells", "u8"),
    ("played_out", "?"),
]


@dataclass(frozen=True)
class Layout:
    """A layout holds the sizes that fix the shapes of the kernels' structures."""

    cells: int  # the most cells that a board may have; this number is one of SIZES
    slots: int  # the most neighbours of a cell
    depth: int  # the network's residual blocks
    nodes: int  # the most nodes of a search tree
    candidates: int  # the most moves that the search considers at the root

    @cached_property
    def record(self) -> np.dtype:
        """Return the structure through which the host and the GPU tell each other about a game."""
        cells = self.cells
        return structure(
            ("status", "i4"),
            *_PROGRESS_FIELDS,
            *board_fields(cells, self.slots),
            ("moves", "i2", cells),
            ("values move_values", "f4", cells),
            ("cheap", "?", cells),
            ("policies", "u1", cells * cells),
            ("visits", "i2", cells * min(self.candidates, cells), 4),  # as in `Trajectory.visits`
        )

    @cached_property
    def game(self) -> np.dtype:
        """Return the structure of a game's working state, which stays on the GPU."""
        cells, nodes = self.cells, self.nodes
        return structure(
            *leaf_fields(cells, self.slots),
            *_PROGRESS_FIELDS,
            ("phase tried fairest half", "i4"),
            ("lean last_value", "f4"),
            ("cheap wanted", "?"),
            ("key", "u8"),
            ("root_stones", "u1", cells),
            # The remaining fields hold two search trees: this move's, and the previous move's.
            ("sizes", "i4", 2),
            ("keys", "u8", 2, nodes),
            ("parents moves visits", "i2", 2, nodes),
            ("estimates totals", "f4", 2, nodes),
            ("decided", "?", 2, nodes),
            ("priors", "f4", 2, nodes, cells),
        )

    @cached_property
    def settings(self) -> np.dtype:
        """Return the structure that holds the network's weights and the recipe's options."""
        return structure(
            *weight_fields(self.depth),
            ("value_scale least_spread leaning decided", "f4"),
            # A schedule of sequential halving says how a search divides its simulations among the
            # root's moves. The first is for full searches. The second is for the cheap searches,
            # with fewer simulations, that are used once both players agree on the likely winner.
            ("schedules", "i2", 2, self.candidates + 1, self.nodes),
        )

    def source(self, size: int) -> str:
        """Return the CUDA source of the kernels for boards of up to `size` cells."""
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
