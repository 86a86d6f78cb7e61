"""Train Gumbel AlphaZero on Hex, for peers.py to compare with ytrain.

It is built from pgx's rules, mctx's search and a ResNet. It has the usual improvements that need no
knowledge of the game: a growing replay window, averaged weights, a value target that blends the
game's result with the values from later searches, and training on the board's symmetries.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax
from pgx.hex import Game, GameState

from ytrain.boards import Board
from ytrain.rules import WHITE

FAMILY = "hex"
_GAMES = 64  # the number of games that are played at once
# The replay window holds up to `_LEAST_WINDOW` positions, plus this share of all those played.
_LEAST_WINDOW, _WINDOW_SHARE = 2000, 0.25
_MOST_WINDOW = 200_000


@dataclass(frozen=True)
class Options:
    width: int = 32
    blocks: int = 6
    simulations: int = 24
    candidates: int = 8
    reuse: float = 3.0
    batch: int = 128
    optimiser: str = "muon"
    rate: float = 0.008
    value_lambda: float = 0.9  # 1 trains the value on the game's result alone


class ResNet(nn.Module):
    """This network reads boards that hold 1 for the mover's stones and -1 for the opponent's.

    The boards are turned so that the mover joins the top to the bottom.
    """

    width: int
    blocks: int

    @nn.compact
    def __call__(self, boards: jax.Array) -> tuple[jax.Array, jax.Array]:
        convolution = partial(nn.Conv, self.width, (3, 3))
        state = convolution()(jax.nn.one_hot(boards + 1, 3))
        for _ in range(self.blocks):
            hidden = nn.relu(convolution()(nn.relu(nn.RMSNorm()(state))))
            state += convolution(kernel_init=nn.initializers.zeros)(hidden)
        state = nn.relu(nn.RMSNorm()(state))
        pooled = jnp.hstack([state.mean(axis=(1, 2)), state.max(axis=(1, 2))])
        head = partial(nn.Dense, 1, kernel_init=nn.initializers.normal(0.01))
        value = head()(nn.relu(nn.Dense(2 * self.width)(pooled)))
        return jnp.where(boards == 0, head()(state)[..., 0], -1e9), value[:, 0]


def _turned(grids: Any, colours: Any) -> jax.Array:
    """Transpose the grids in which White is to move. Doing so twice restores them."""
    return jnp.where((colours == WHITE)[:, None, None], grids.swapaxes(1, 2), grids)


def _network_outputs(options: Options, weights: Any, grids: Any, colours: Any) -> tuple[Any, Any]:
    """Return each cell's logit, and the mover's value from -1 to 1."""
    logits, odds = ResNet(options.width, options.blocks).apply(weights, _turned(grids, colours))
    return _turned(logits, colours).reshape(len(grids), -1), jnp.tanh(odds / 2)


def _grids(states: GameState, size: int) -> jax.Array:
    return jnp.sign(states.board).reshape(-1, size, size)


def _openings(size: int, key: jax.Array) -> GameState:
    """Return new games that each have one random stone.

    The empty board is built here, because pgx's own has 11 × 11 cells whatever the game's size.
    """
    empty = GameState(board=jnp.zeros(size * size, jnp.int32))
    moves = jax.random.randint(key, (_GAMES,), 0, size * size)
    return jax.vmap(Game(size).step, (None, 0))(empty, moves)


@partial(jax.jit, static_argnums=(0, 1))
def _play(options: Options, size: int, weights: Any, states: GameState, key: jax.Array) -> Any:
    """Search and move once in every game, and replace the games that end by new ones."""
    step = jax.vmap(Game(size).step)

    def outputs(states: GameState) -> tuple[Any, Any]:
        return _network_outputs(options, weights, _grids(states, size), states.color)

    def expand(_: Any, __: Any, moves: jax.Array, before: GameState) -> Any:
        after = step(before, moves)
        over = after.terminated | before.terminated
        logits, values = outputs(after)
        wins = (over & ~before.terminated).astype(jnp.float32)
        found = mctx.RecurrentFnOutput(
            reward=wins,
            discount=jnp.where(over, 0.0, -1.0),
            prior_logits=logits,
            value=values * ~over,
        )
        return found, after._replace(terminated=over)

    key, search_key, opening_key = jax.random.split(key, 3)
    logits, values = outputs(states)
    searched = mctx.gumbel_muzero_policy(
        (),
        search_key,
        mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states),
        expand,
        options.simulations,
        invalid_actions=states.board != 0,
        max_num_considered_actions=options.candidates,
    )
    after = step(states, searched.action)
    over, fresh = after.terminated, _openings(size, opening_key)
    after = jax.tree.map(lambda new, old: jnp.where(over, new.T, old.T).T, fresh, after)
    policies = searched.action_weights.reshape(-1, size, size)
    values = searched.search_tree.summary().qvalues[jnp.arange(_GAMES), searched.action]
    turned = (_turned(grids, states.color) for grids in (_grids(states, size), policies))
    return after, key, (*turned, values, over)


@cache
def _optimiser(options: Options) -> optax.GradientTransformation:
    def rate(step: Any) -> Any:
        return options.rate * jnp.minimum(1, (step + 1) / 30) / jnp.sqrt(1 + step / 1000)

    def matrices(weights: Any) -> Any:
        axes = optax.contrib.MuonDimensionNumbers((0, 1, 2), 3)
        return jax.tree.map(lambda array: axes if array.ndim == 4 else None, weights)

    settings = {"consistent_rms": 0.2, "muon_weight_dimension_numbers": matrices, "beta": 0.9}
    make = {"muon": partial(optax.contrib.muon, **settings), "adamw": optax.adamw}
    return optax.chain(
        optax.clip_by_global_norm(5), make[options.optimiser](rate, weight_decay=0.03)
    )


@partial(jax.jit, static_argnums=0)
def _learn(options: Options, state: Any, batch: Any, blend: float) -> Any:
    (weights, average, moments), (boards, policies, values) = state, batch

    def loss(weights: Any) -> jax.Array:
        logits, odds = ResNet(options.width, options.blocks).apply(weights, boards)
        policy_loss = optax.softmax_cross_entropy(logits, policies, axis=(1, 2))
        return (policy_loss + 2 * optax.sigmoid_binary_cross_entropy(odds, (1 + values) / 2)).mean()

    updates, moments = _optimiser(options).update(jax.grad(loss)(weights), moments, weights)
    weights = optax.apply_updates(weights, updates)
    return weights, optax.incremental_update(weights, average, blend), moments


def _examples(game: list[Any], value_lambda: float) -> Iterator[tuple[Any, Any, np.float32]]:
    """Give each position of a finished game its value target. The last mover has won."""
    later = 1.0
    for board, policy, searched in reversed(game):
        target = value_lambda * later + (1 - value_lambda) * searched
        yield board, policy, np.float32(target)
        later = -target


def train(board: Board, options: Options, seed: int) -> Iterator[Any]:
    """Train for ever, yielding the averaged weights. Everything compiles before the first yield."""
    size, key, rng = round(board.num_cells**0.5), jax.random.key(seed), np.random.default_rng(seed)
    states = _openings(size, key)
    weights = ResNet(options.width, options.blocks).init(key, _grids(states, size))
    state = weights, weights, _optimiser(options).init(weights)
    shape = options.batch, size, size
    blank = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(shape[0], np.float32)
    # Each function is called again on its own results, since their types may differ from those of
    # the first arguments and make JAX compile it again.
    for _ in range(2):
        trial = _learn(options, _learn(options, state, blank, 1.0), blank, 1.0)
        states, key, _ = jax.block_until_ready(_play(options, size, trial[1], states, key))
    states = _openings(size, key)
    games: list[list[Any]] = [[] for _ in range(_GAMES)]
    window: deque[Any] = deque()
    positions = steps = 0
    while True:
        yield state[1]
        states, key, found = _play(options, size, state[1], states, key)
        for game, *position, over in zip(games, *jax.device_get(found), strict=True):
            game.append(position)
            if over:
                window.extend(_examples(game, options.value_lambda))
                positions += len(game)
                game.clear()
        while len(window) > min(_LEAST_WINDOW + _WINDOW_SHARE * positions, _MOST_WINDOW):
            window.popleft()
        while positions > _LEAST_WINDOW / 2 and steps * options.batch < options.reuse * positions:
            picks = [window[i] for i in rng.integers(len(window), size=options.batch)]
            boards, policies, values = map(np.stack, zip(*picks, strict=True))
            for grids in (boards, policies):  # half of the batch is rotated by 180 degrees
                grids[::2] = grids[::2, ::-1, ::-1]
            state = _learn(options, state, (boards, policies, values), 1 / min(1 + steps / 30, 200))
            steps += 1


_jitted_outputs = jax.jit(_network_outputs, static_argnums=0)


def evaluate(
    board: Board, options: Options, weights: Any, stones: np.ndarray, colours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the logits and values of a batch of positions.

    `stones` holds 1 for the stones of the player to move, -1 for the opponent's and 0 for no stone.
    """
    grids = stones.reshape(len(stones), round(board.num_cells**0.5), -1)
    return jax.device_get(_jitted_outputs(options, weights, grids, colours))
