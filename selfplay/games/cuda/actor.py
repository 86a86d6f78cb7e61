"""This module is the host's part of self-play in CUDA: it sets up games and collects them."""

import weakref
from dataclasses import replace
from functools import partial

import numpy as np

from ytrain.batch import pack
from ytrain.boards import Board
from ytrain.errors import Diverged
from ytrain.network.backends import make_evaluator, uses_kernel
from ytrain.network.cuda.checks import passes_check, require_close, trial_positions, trial_weights
from ytrain.network.cuda.gpu import Gpu, find_obstacle
from ytrain.network.evaluator import OVERFLOW, evaluate
from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import CHEAP_WEIGHT, Recipe
from ytrain.selfplay.games.cuda.kernels import Kernels, write_board
from ytrain.selfplay.games.cuda.layout import BROKEN, FINISHED, FRESH
from ytrain.selfplay.games.openings import draw_opening_size
from ytrain.selfplay.games.trajectory import Trajectory, finished_game
from ytrain.system.usage import Usage

# A round is one run of this sequence of kernels. It evaluates up to eight positions for each game.
_ROUND = ("begin", *8 * ("advance", "features", "network"))
_COUNTERS = {"moves": "moves_made", "evaluations": "evaluations", "cells": "evaluated_cells"}
# Each board that is drawn is used for `1 + selfplay.games // _GAMES_PER_BOARD` games in a row.
_GAMES_PER_BOARD = 256


def plays_in_cuda(recipe: Recipe) -> bool:
    """Return whether the CUDA kernels can play this recipe, and their outputs match JAX's."""
    config, method = recipe.selfplay, recipe.search.method
    obstacle = find_obstacle(recipe.architecture, config.precision, recipe.load(1))
    if method != "gumbel":
        obstacle = f"the search {method} on a GPU"
    return (
        recipe.device == "gpu"
        and uses_kernel(config.engine, obstacle)
        and passes_check(config.engine, "self-play", partial(_compare_with_jax, recipe))
    )


def _compare_with_jax(recipe: Recipe) -> None:
    weights, positions = trial_weights(recipe.architecture), trial_positions(recipe.load(1))
    small = replace(recipe, selfplay=replace(recipe.selfplay, games=len(positions)))
    games = Kernels(Gpu(), small, weights).evaluate(positions)
    reference = make_evaluator(recipe.architecture, weights, "flax", "float32", "cpu")
    logits, values, _ = evaluate(reference, pack(positions))
    found = np.concatenate([game["logits"][: game["cells"]] for game in games])
    require_close("policy", np.exp(found), np.exp(logits), 0.05)
    require_close("value", 1 + games["value"], 1 + values, 0.02)


class CudaActor:
    """This actor has the interface of an `Actor`, but CUDA kernels play the games.

    The kernels run in rounds. While the GPU plays one round, the host collects the games that the
    previous round finished, and sets up new ones in their place.
    """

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
        # The GPU writes into this actor's memory, so a round must end before that memory is freed.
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
        """Wait for the running round, start the next, and return the finished games' numbers.

        Those games are left out of the new round, so the host may read and reset their records.
        """
        kernels = self._kernels
        kernels.wait()
        status = kernels.records["status"].copy()
        if (status == BROKEN).any():
            raise Diverged(OVERFLOW)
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
        """Set up a new game in the record with this number.

        Return the game's board, and the training step of the weights that it starts with.
        """
        config, rng, record = self._recipe.selfplay, self._rng, self._kernels.records[number]
        # Boards are reused, as the host takes longer to make a random (Mudcrack) board than the GPU
        # takes to play a game.
        if not self._boards:
            repeats = 1 + config.games // _GAMES_PER_BOARD
            self._boards = [self._recipe.mix.draw(self._step, rng)] * repeats
        board = self._boards.pop()
        write_board(record, board)
        stones, record["tries"] = draw_opening_size(
            board, config.scattered_share, config.fair_share, rng
        )
        record["played"] = min(stones, board.num_cells - 1)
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
            record["visits"][: record["visited_moves"]].copy(),
        )
