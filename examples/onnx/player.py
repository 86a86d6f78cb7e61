"""Choose a move with an exported model and a board file, without ytrain.

ytrain export out=exported
ytrain board board=bent:9 out=board.json
python player.py exported/model.onnx board.json 40 12    # the cells played so far, Black first

It needs NumPy and onnxruntime. docs/export.md defines each input.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

EMPTY, FAR = 2, 255


def side_bits(board: dict[str, Any]) -> np.ndarray:
    """Return whether each cell lies on each of a colour's sides, as [colour, cell, side].

    A Hex board lists four edges, of which the first and third are Black's.
    """
    sides = np.zeros((2, len(board["rings"]), 3), bool)
    y: list[Any] = [(slice(None), [side]) for side in range(3)]
    hex_ = [(0, [0]), (1, [1, 2]), (0, [1, 2]), (1, [0])]
    for cells, (colour, bits) in zip(
        board["sides"], y if len(board["sides"]) == 3 else hex_, strict=True
    ):
        for bit in bits:
            sides[colour, cells, bit] = True
    return sides


def group_matrix(touching: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Return, for each pair of cells, whether they hold stones of the same group."""
    joined = (touching | np.eye(len(own), dtype=bool)) & np.outer(own, own)
    while not np.array_equal(wider := joined @ joined, joined):
        joined = wider
    return joined


class View:
    """A view holds one colour's links between empty cells, and the sides that each cell reaches."""

    def __init__(
        self, touching: np.ndarray, sides: np.ndarray, stones: np.ndarray, colour: int
    ) -> None:
        self.empty = empty = stones == EMPTY
        groups = group_matrix(touching, stones == colour)
        beside = (touching @ groups) & empty[:, None]
        self.links = (touching | beside @ beside.T) & np.outer(empty, empty)
        np.fill_diagonal(self.links, False)
        self.reach = (groups | beside) @ sides | sides & empty[:, None]
        leaders = groups.argmax(axis=1) == np.arange(len(stones))
        self.columns = np.column_stack([self.reach, beside[:, leaders].sum(axis=1) >= 2])

    def useless(self) -> np.ndarray:
        """Return which empty cells cannot help this colour to connect, and so are dead."""

        def is_useless(cell: int) -> bool:
            near = self.links[cell]
            all_linked = self.links[np.ix_(near, near)].sum() == near.sum() * (near.sum() - 1)
            reach = self.reach[cell]
            return bool(all_linked and not reach.all() and (self.reach[near] >= reach).all())

        return self.empty & np.array([is_useless(cell) for cell in range(len(self.empty))])

    def relax(self, distance: np.ndarray, rank: int) -> np.ndarray:
        """Lower each cell's distance to 1 more than the least distance among its linked cells.

        This is repeated until nothing changes. With `rank` 1, the second least distance is used,
        since the opponent would block the best route. The result is then called the two-distance.
        """
        while True:
            nearest = np.sort(np.where(self.links, distance, np.inf), axis=1)[:, rank]
            if np.array_equal(lower := np.minimum(distance, nearest + 1), distance):
                return distance
            distance = lower

    def distances(self, rank: int) -> tuple[np.ndarray, float]:
        """Return this colour's five distance columns, and the stones that it needs to win."""
        d = [self.relax(np.where(on & self.empty, 1, np.inf), rank) for on in self.reach.T]
        arms = [self.relax(d[s - 1] + d[s - 2] - 1, rank) + d[s] - 1 for s in range(3)]
        through = np.min(arms, axis=0)
        need = min(through.min(), FAR)
        counts = np.column_stack([*d, through - need + 1, np.full(len(through), need)])
        return np.where(counts < FAR, 2 / (counts + 1), 0), need


def distance_columns(views: list[View], rank: int) -> np.ndarray:
    (mine, need), (theirs, their_need) = (view.distances(rank) for view in views)
    lead = their_need - need
    return np.column_stack([mine, theirs, np.full(len(mine), lead / (abs(lead) + 2))])


def model_inputs(
    board: dict[str, Any], stones: np.ndarray, mover: int, sets: list[str]
) -> dict[str, np.ndarray]:
    """Return the model's inputs for one position, with the columns of these feature sets."""
    cells, sides, colours = len(stones), side_bits(board), (mover, 1 - mover)
    neighbours, following = np.full((2, cells, max(map(len, board["rings"]))), -1, np.int32)
    touching = np.zeros((cells, cells), bool)
    for cell, ring in enumerate(board["rings"]):
        touching[cell, ring], neighbours[cell, : len(ring)] = True, ring
        following[cell, : len(ring)] = [*ring[1:], -1 if sides[:, cell].any() else ring[0]]
    gaps = (touching & (stones == EMPTY)).astype(int)
    bridged_sides = sides | (gaps @ sides >= 2)
    plain = [View(touching, sides[c], stones, c) for c in colours]
    bridged = [View(touching | (gaps @ gaps.T >= 2), bridged_sides[c], stones, c) for c in colours]
    columns = {
        "groups": [*(view.columns for view in plain), plain[0].useless() | plain[1].useless()],
        "distance": [distance_columns(plain, 0)],
        "two_distance": [distance_columns(plain, 1)],
        "bridges": [*(view.columns for view in bridged), distance_columns(bridged, 0)],
        "templates": [distance_columns(bridged, 1)],
    }
    base = [stones == EMPTY, *(part for c in colours for part in (stones == c, sides[c]))]
    features = np.column_stack(base + [part for name in sets for part in columns[name]])
    together = np.eye(cells, dtype=bool)
    for colour in colours:
        together |= group_matrix(touching, stones == colour)
    return {
        "features": features[None].astype(np.float32),
        "neighbours": neighbours,
        "following": following,
        "groups": together.argmax(axis=1)[None].astype(np.int32),
    }


def main(model: str, board_file: str, *played: str) -> None:
    """Print the policy's best move, and the mover's chance of winning."""
    session, board = onnxruntime.InferenceSession(model), json.loads(Path(board_file).read_bytes())
    about = session.get_modelmeta().custom_metadata_map
    if about["feature_version"] != "1":
        sys.exit("this program implements feature version 1")
    stones = np.full(len(board["rings"]), EMPTY)
    stones[list(map(int, played))] = np.arange(len(played)) % 2
    inputs = model_inputs(board, stones, len(played) % 2, about["feature_sets"].split())
    logits, value = session.run(["logits", "value"], inputs)
    print(np.where(stones == EMPTY, logits[0], -np.inf).argmax(), f"{(1 + value[0]) / 2:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
