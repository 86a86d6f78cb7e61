"""Small models and random positions for tests."""

import numpy as np

from ytrain.batch import pack
from ytrain.features.sets import BUILT_IN_SETS
from ytrain.model import Model
from ytrain.network.architecture import Architecture
from ytrain.network.examples import Examples
from ytrain.rules import EMPTY, Position


def tiny_model(seed=0, width=16, depth=2, features=tuple(BUILT_IN_SETS), outputs=None):
    """Random weights, with no bias left at zero and outputs that differ visibly between cells."""
    options = {"width": width, "depth": depth, "outputs": outputs or {}}
    architecture, rng = Architecture("ginny", options, features), np.random.default_rng(seed)
    weights = architecture.ginny_shape().initial_weights(rng)
    for name, array in weights.items():
        if name.endswith(("bias", "out", "output")):
            array += rng.normal(0, 0.1, array.shape).astype(np.float32)
    return Model(architecture, weights)


def random_position(board, rng, fill=0.3):
    """An undecided position with up to this share of its cells taken."""
    position = Position.start(board)
    for cell in rng.permutation(board.num_cells)[: int(fill * board.num_cells)]:
        if (after := position.play(cell)).winner is None:
            position = after
    return position


def random_examples(positions, rng, **fields):
    """Arbitrary targets for these positions, of which `fields` replaces some."""
    batch = pack(positions)
    cells, sizes, empty = len(batch.stones), np.diff(batch.starts), batch.stones == EMPTY

    def distribution():
        shares = rng.random(cells) * empty
        return shares / np.repeat(np.add.reduceat(shares, batch.starts[:-1]), sizes)

    visits = rng.integers(0, 9, cells) * empty * (rng.random(cells) < 0.3)
    targets = {
        "policy": distribution(),
        "value": rng.random(len(positions)),
        "reply": distribution(),
        "owner": rng.integers(-1, 2, cells),
        "won": rng.integers(2, size=len(positions)),
        "moves_left": rng.integers(1, 30, len(positions)),
        "move": np.zeros(cells),
        "visits": visits,
        "move_values": rng.uniform(-1, 1, cells) * (visits > 0),
    }
    targets = {name: array.astype(np.float32) for name, array in targets.items()}
    targets |= dict.fromkeys(("has_visits", "has_move_values"), np.ones(len(positions), bool))
    return Examples(batch, **targets | fields)
