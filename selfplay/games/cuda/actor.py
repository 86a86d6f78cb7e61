"""The host's part of self-play on a GPU: it deals out boards, and collects finished games."""

import weakref

import numpy as np

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.network.backends import uses_kernel
from ytrain.network.cuda.gpu import Gpu, find_obstacle
from ytrain.network.evaluator import OVERFLOW
from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import CHEAP_WEIGHT, Recipe
from ytrain.selfplay.games.cuda.kernels import Kernels
from ytrain.selfplay.games.cuda.layout import BROKEN, FINISHED, FRESH
from ytrain.selfplay.games.openings import draw_opening_size
from ytrain.selfplay.games.trajectory import Trajectory, finished_game
from ytrain.system.usage import Usage

_ROUND = ("begin", *8 * ("advance", "features", "network"))
_COUNTERS = {"moves": "moves_made", "evaluations": "evaluations", "cells": "evaluated_cells"}
_GAMES_PER_BOARD = 256  # of `selfplay.games`, for each game in a row that a drawn board serves


def plays_in_cuda(recipe: Recipe) -> bool:
    config = recipe.selfplay
    return recipe.device == "gpu" and uses_kernel(
        config.engine, find_obstacle(recipe.architecture, config.precision, recipe.load(1))
    )


class CudaActor:
    """Plays as an `Actor` does, in rounds. The device plays one round ahead of the host."""

    def __init__(
        self,
        recipe: Recipe,
        weights: Weights,
        step: int,
        seed: tuple[int, ...],
        gpu: Gpu | None = None,
    ) -> None:
        self._recipe, self._rng, gpu = recipe, np.random.default_rng(seed), gpu or Gpu()
        self._kernels, self._step = Kernels(gpu, recipe, weights), step
        # The device writes into this actor's memory until its round ends.
        self._finish_round = weakref.finalize(self, self._kernels.wait)
        self._published, self._usage, self._counted = (weights, step), Usage(), Usage()
        self._boards: list[Board] = []
        self._games = [self._deal(number) for number in range(recipe.selfplay.games)]

    def set_weights(self, weights: Weights, step: int) -> None:
        self._published = weights, step

    def play(self, moves: int) -> list[Trajectory]:
        """Make at least this many moves, and return the games that ended."""
        games, goal = list[Trajectory](), self._counted["moves"] + moves
        while self._counted["moves"] < goal:
            for number in self._next_round():
                games.append(self._trajectory(number))
                self._games[number] = self._deal(number)
        return games

    def take_usage(self) -> Usage:
        usage, self._usage = self._usage, Usage()
        return usage

    def close(self) -> None:
        self._finish_round()

    def _next_round(self) -> list[int]:
        """Returns the games that the last round finished. They sit this one out."""
        kernels = self._kernels
        kernels.wait()
        status = kernels.records["status"].copy()
        if (status == BROKEN).any():
            raise YtrainError(OVERFLOW)
        for name, field in _COUNTERS.items():
            total = int(kernels.records[field].sum())
            self._usage[name] += total - self._counted[name]
            self._counted[name] = total
        if self._published[1] != self._step:
            weights, self._step = self._published
            kernels.set_weights(weights)
        kernels.start(np.flatnonzero(status != FINISHED), _ROUND)
        return np.flatnonzero(status == FINISHED).tolist()

    def _deal(self, number: int) -> tuple[Board, int]:
        """Set up a new game. Returns its board, and the step of its weights."""
        config, rng, record = self._recipe.selfplay, self._rng, self._kernels.records[number]
        if not self._boards:  # a Mudcrack board takes the host longer than a game takes the device
            repeats = 1 + config.games // _GAMES_PER_BOARD
            self._boards = [self._recipe.mix.draw(self._step, rng)] * repeats
        board = self._boards.pop()
        cells, slots = board.rings.shape
        record["neighbours"] = -1
        record["neighbours"][:cells, :slots], record["sides"][:, :cells] = board.rings, board.sides
        stones, record["tries"] = draw_opening_size(
            board, config.scattered_share, config.fair_share, rng
        )
        record["cells"], record["played"] = cells, min(stones, cells - 1)
        record["played_out"] = rng.random() < config.played_out_share
        record["seed"], record["status"] = rng.integers(2**63), FRESH
        return board, self._step

    def _trajectory(self, number: int) -> Trajectory:
        record, (board, step) = self._kernels.records[number], self._games[number]
        count = int(record["positions"])
        return finished_game(
            board,
            record["moves"][: record["played"]],
            record["policies"][: count * board.num_cells].reshape(count, -1).copy(),
            record["values"][:count].tolist(),
            record["move_values"][:count].tolist(),
            np.where(record["cheap"][:count], CHEAP_WEIGHT, 1).tolist(),
            self._recipe.selfplay.value_horizon,
            step,
        )
