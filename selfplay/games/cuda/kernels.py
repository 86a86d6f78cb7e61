"""This module compiles and launches self-play's CUDA kernels, and owns their memory."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ytrain.boards import Board
from ytrain.network.cuda.gpu import Gpu, address
from ytrain.network.cuda.source import SIZES, sizes_up_to
from ytrain.network.cuda.weights import arrange
from ytrain.network.ginny_shape import Weights
from ytrain.rules import Position
from ytrain.search.selfplay.tree_search import root_schedule
from ytrain.selfplay.games.actor import Recipe
from ytrain.selfplay.games.cuda.layout import Layout

_INT = np.dtype(np.int32)


def write_board(fields: np.void, board: Board) -> None:
    """Copy a board into a `Layout.record` or a `Layout.game`."""
    cells, slots = board.rings.shape
    fields["cells"], fields["neighbours"] = cells, -1
    fields["neighbours"][:cells, :slots], fields["sides"][:, :cells] = board.rings, board.sides


class Kernels:
    """This class holds the kernels for one `Recipe`, compiled for each of several board sizes.

    The GPU reads and writes `records` in the host's memory, so the host may touch only the records
    of games that are not running.
    """

    def __init__(self, gpu: Gpu, recipe: Recipe, weights: Weights) -> None:
        self._gpu, self._recipe = gpu, recipe
        search, selfplay, mix = recipe.search, recipe.selfplay, recipe.mix
        budgets, depth = (search.simulations, search.cheap_simulations), len(weights["update"])
        sizes = sizes_up_to(mix.most_cells)
        layout = Layout(sizes[-1], mix.most_neighbours, depth, max(budgets) + 1, search.candidates)
        self._programs = gpu.compile(map(layout.source, sizes))

        self.records = gpu.host_array(selfplay.games, layout.record)
        self._game_type = layout.game
        self.games = gpu.device_array(selfplay.games, layout.game)
        self._queues = [gpu.host_array(selfplay.games, _INT) for _ in sizes]
        self._orders = [gpu.device_array(selfplay.games, _INT) for _ in sizes]
        self._settings = gpu.device_array(1, layout.settings)
        self._sequences: dict[tuple[Any, ...], Callable[[], None]] = {}

        self._staged = staged = np.zeros(1, layout.settings)
        staged["value_scale"], staged["least_spread"] = search.value_scale, search.least_spread
        staged["leaning"], staged["decided"] = selfplay.leaning, selfplay.decided
        staged["schedules"] = [root_schedule(search, budget, layout.nodes) for budget in budgets]
        self.set_weights(weights)

    def set_weights(self, weights: Weights) -> None:
        """Upload the weights and the settings. No kernel may be running."""
        with np.errstate(over="ignore"):  # a game that meets an overflow reports it, as BROKEN
            for name, array in arrange(self._recipe.architecture, weights).items():
                self._staged[name] = array
        self._gpu.upload(self._settings, self._staged)

    def start(self, games: np.ndarray, kernels: Sequence[str]) -> None:
        """Launch these kernels for the games with these numbers.

        The first kernel must be `begin`.
        """
        sizes = np.searchsorted(SIZES, self.records["cells"][games])
        for size in np.unique(sizes).tolist()[::-1]:
            own, queue = games[sizes == size], self._queues[size]
            queue[: len(own)], queue[len(own) :] = own, -1
            # Each number of blocks needs its own recorded sequence of launches (a CUDA graph). The
            # number is rounded up to three significant bits, so that a run records only a few.
            unit = 1 << max(len(own).bit_length() - 3, 0)
            key = size, min(-(-len(own) // unit) * unit, len(queue)), tuple(kernels)
            if key not in self._sequences:
                self._sequences[key] = self._sequence(*key)
            self._sequences[key]()

    def evaluate(self, positions: Sequence[Position]) -> np.ndarray:
        """Run the features and the network on one position in each game, and return the games."""
        games = np.zeros(len(self.records), self._game_type)
        for game, record, position in zip(games, self.records, positions, strict=True):
            write_board(game, position.board)
            game["stones"][: len(position.stones)] = position.stones
            game["mover"], game["wanted"], record["cells"] = position.to_move, True, game["cells"]
        self._gpu.upload(self.games, games)
        self.start(np.arange(len(games)), ("begin", "features", "network"))
        self.wait()
        return self._gpu.download(self.games, self._game_type)

    def wait(self) -> None:
        for program in self._programs:
            program.wait()

    def _sequence(self, size: int, blocks: int, kernels: Sequence[str]) -> Callable[[], None]:
        arrays = self.games, self.records, self._settings, self._orders[size], self._queues[size]
        return self._programs[size].sequence(kernels, blocks, [address(array) for array in arrays])
