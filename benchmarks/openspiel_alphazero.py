"""Train OpenSpiel's AlphaZero on triangular Y boards, for peers.py to compare with ytrain.

The network, its update and the self-play games are OpenSpiel's own. They run in one process here,
so that their CPU time can be counted. OpenSpiel calls its network without compiling it. Those slow
calls would take most of the training time, so the network is compiled here.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np
import pyspiel
from open_spiel.python.algorithms.alpha_zero import alpha_zero, evaluator, model_linen, utils

from ytrain.boards import Board

FAMILY = "triangle"
# The replay window holds up to `_LEAST_WINDOW` positions, plus this share of all those played.
_LEAST_WINDOW, _WINDOW_SHARE = 2000, 0.25


@dataclass(frozen=True)
class Options:
    model: str = "resnet"  # or mlp or conv2d
    width: int = 32
    depth: int = 2
    simulations: int = 32
    reuse: float = 8.0
    batch: int = 128
    rate: float = 0.002


def _side(board: Board) -> int:
    assert board.shape
    return board.shape[0]


@cache
def _network(side: int, options: Options) -> Any:
    """Return a compiled function from weights and observations to logits and Black's values."""
    module = model_linen.AlphaZeroModel(
        options.model, (3, side, side), side * side, options.width, options.depth
    )
    return jax.jit(jax.vmap(partial(module.apply, training=False), (None, 0)))


def _weights(model: Any) -> Any:
    return {"params": model._state.params, "batch_stats": model._state.batch_stats}


def train(board: Board, options: Options, seed: int) -> Iterator[Any]:
    """Yield the weights after every game. Everything is compiled before the first yield."""
    side, rng = _side(board), np.random.default_rng(seed)
    game = pyspiel.load_game("y", {"board_size": side})
    sizes = (3, side, side), side * side, options.width, options.depth
    build = partial(model_linen.Model.build_model, options.model, *sizes, 1e-4, options.rate, None)
    model = build(seed)

    def inference(observation: np.ndarray, legal: np.ndarray) -> tuple[float, np.ndarray]:
        found = _network(side, options)(_weights(model), observation[None].astype(np.float32))
        logits, values = map(np.asarray, found)
        odds = np.exp(np.where(legal, logits[0] - logits[0][legal == 1].max(), -np.inf))
        return values.item(), odds / odds.sum()

    def play() -> list[Any]:
        search = SimpleNamespace(
            uct_c=1.41,
            max_simulations=options.simulations,
            policy_epsilon=0.25,
            policy_alpha=10 / board.num_cells,
            verbose=False,
        )
        cached = evaluator.AlphaZeroEvaluator(game, SimpleNamespace(inference=inference))
        bot = alpha_zero._init_bot(search, game, cached, False)
        quiet = SimpleNamespace(print=lambda *_: None, opt_print=lambda *_: None)
        played = alpha_zero._play_game(quiet, 0, game, (bot, bot), 1, board.num_cells // 5)
        return [(s.observation, s.legals_mask, s.policy, played.returns[0]) for s in played.states]

    def learn(examples: Any) -> None:
        picks = [examples[i] for i in rng.integers(len(examples), size=options.batch)]
        observation, legal, policy, value = (
            np.array(x, np.float32) for x in zip(*picks, strict=True)
        )
        batch = {"observation": observation, "policy": policy, "value": value}
        model.update(utils.TrainInput(legals_mask=legal == 1, **batch))

    window = deque(play())
    for _ in range(2):
        learn(window)
    positions = steps = 0
    while True:
        yield _weights(model)
        window.extend(examples := play())
        positions += len(examples)
        while len(window) > _LEAST_WINDOW + _WINDOW_SHARE * positions:
            window.popleft()
        while positions > _LEAST_WINDOW / 4 and steps * options.batch < options.reuse * positions:
            learn(window)
            steps += 1


def evaluate(
    board: Board, options: Options, weights: Any, stones: np.ndarray, colours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the logits and values of a batch of positions.

    `stones` holds 1 for the stones of the player to move, -1 for the opponent's and 0 for no stone.
    """
    side = _side(board)
    actions = [x + y * side for y in range(side) for x in range(side - y)]
    planes = np.zeros((len(stones), 3, side * side), np.float32)
    planes[:, :, actions] = stones[:, None] == np.array([1, -1, 0])[:, None]
    logits, values = _network(side, options)(weights, planes.reshape(len(stones), -1))
    return np.asarray(logits)[:, actions], np.asarray(values).ravel() * (1 - 2 * colours)
