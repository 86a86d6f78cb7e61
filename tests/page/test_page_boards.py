"""The page's boards and rules against Python's."""

import numpy as np
from typescript import run_typescript

from ytrain.boards import make_board
from ytrain.rules import SWAP, Position, winning_group

NAMES = [
    *(f"bent:{side}" for side in range(3, 25)),
    *(f"triangle:{side}" for side in (2, 9, 27, 37)),
    *("hex:2", "hex:11", "hex:19", "hex:3x7"),
    *(f"mudcrack:{cells}:{cells * 31}" for cells in range(9, 130)),
    *("mudcrack:300:0", "mudcrack:685:7", f"mudcrack:1000:{2**32 - 1}"),
]

BOARDS = 'import { makeBoard } from "@/boards"; export default (names) => names.map(makeBoard);'

REFUSALS = """
import { makeBoard } from "@/boards";
export default (names) => names.map((name) => {
  try { return makeBoard(name).name } catch (error) { return error.message }
});
"""

GAMES = """
import { makeBoard } from "@/boards";
import { canSwap, replay, startPosition, winningGroup } from "@/rules";
export default (games) => games.map(([name, moves]) => {
  const positions = replay(startPosition(makeBoard(name), true), moves);
  const last = positions.at(-1);
  const states = positions.map((at) => [at.toMove, at.winner, canSwap(at)]);
  return { states, stones: last.stones, group: winningGroup(last, last.winner) };
});
"""


def test_a_name_means_the_same_board_in_the_page_and_in_python():
    for name, theirs in zip(NAMES, run_typescript(BOARDS, NAMES), strict=True):
        board = make_board(name)

        assert theirs["name"] == board.name
        assert theirs["neighbours"] == board.adjacent, name
        assert theirs["sides"] == board.sides.tolist(), name
        assert theirs["arcs"] == [list(arc) for arc in board.arcs], name
        assert theirs["cellNames"] == list(board.cell_names), name
        np.testing.assert_allclose(theirs["points"], board.points, atol=1e-6, err_msg=name)
        if board.outlines is not None:
            drawn, expected = np.concatenate(theirs["outlines"]), np.concatenate(board.outlines)
            np.testing.assert_allclose(drawn, expected, atol=1e-6, err_msg=name)


def test_a_bad_board_name_is_refused_with_its_cause():
    causes = {
        "bent:25": "from 3 to 24",
        "hex:5x33": "from 2 to 32",
        "mudcrack:8": "number of cells",
        "mudcrack:20:-1": "seed",
        "triangle:9:1": "unknown board",
        "square:9": "unknown board",
    }

    for message, cause in zip(run_typescript(REFUSALS, list(causes)), causes.values(), strict=True):
        assert cause in message


def test_random_games_end_as_they_do_in_python():
    rng = np.random.default_rng(0)
    games, expected = [], []
    for name in ["bent:5", "triangle:7", "hex:6", "hex:3x5", "mudcrack:40:3"] * 40:
        history = [Position.start(make_board(name), pie=True)]
        while (last := history[-1]).winner is None:
            swaps = last.can_swap and rng.random() < 0.5
            history.append(last.play(SWAP if swaps else int(rng.choice(last.legal))))
        games.append([name, last.moves])
        expected.append(
            {
                "states": [[at.to_move, at.winner, at.can_swap] for at in history],
                "stones": last.stones.tolist(),
                "group": winning_group(last.board, last.stones == last.winner, last.winner),
            }
        )

    assert run_typescript(GAMES, games) == expected
