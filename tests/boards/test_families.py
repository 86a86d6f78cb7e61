import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_boards import boards, seeds

from ytrain.boards import board_from_json, builtin_board, make_board
from ytrain.boards.mudcrack import _uniform
from ytrain.errors import YtrainError
from ytrain.rules import BLACK, WHITE, winning_group

BENT_POINTS = "9 15 27 37 55 69 93 111 141 163 199 225 267 297 345 379 433 471 531 573 639 685"


def assert_one_winner(board, seed):
    for black in np.random.default_rng(seed).random((5, board.num_cells)) < 0.5:
        assert bool(winning_group(board, black, BLACK)) != bool(winning_group(board, ~black, WHITE))


@given(board=boards(), seed=seeds)
def test_a_full_board_has_exactly_one_winner(board, seed):
    assert_one_winner(board, seed)


@pytest.mark.parametrize("name", ["triangle:37", "bent:24", "hex:19", "mudcrack:1000:3"])
def test_the_largest_full_boards_have_exactly_one_winner(name):
    assert_one_winner(make_board(name), 0)


@given(board=boards())
def test_arcs_are_paths_that_follow_each_other_clockwise(board):
    rim = [cell for arc in board.arcs for cell in arc[:-1]]
    x, y = board.points[rim].T

    assert [arc[0] for arc in board.arcs] == [arc[-1] for arc in (board.arcs[-1], *board.arcs[:-1])]
    assert all(rim[index - 1] in board.adjacent[cell] for index, cell in enumerate(rim))
    assert x @ np.roll(y, -1) - y @ np.roll(x, -1) > 0


def test_bent_boards_have_the_known_numbers_of_points():
    counts = [make_board(f"bent:{side}").num_cells for side in range(3, 25)]

    assert counts == [int(count) for count in BENT_POINTS.split()]


def test_bent_9_is_the_commercial_board():
    board = make_board("bent:9")
    degrees = [len(row) for row in board.adjacent]
    rim = {cell for arc in board.arcs for cell in arc}

    assert (board.num_cells, sum(degrees) // 2) == (93, 252)
    assert [degrees[arc[0]] for arc in board.arcs] == [3, 3, 3]
    assert sorted(d for cell, d in enumerate(degrees) if cell not in rim) == [5] * 3 + [6] * 66


@pytest.mark.parametrize("side", range(3, 25))
def test_bent_boards_are_valid_and_evenly_spaced(side):
    board = make_board(f"bent:{side}")
    distances = np.linalg.norm(board.points[:, None] - board.points, axis=2)
    links = [distances[cell, row].max() for cell, row in enumerate(board.adjacent)]
    np.fill_diagonal(distances, np.inf)
    data = {"neighbours": board.adjacent, "sides": [sorted(arc) for arc in board.arcs]}

    assert board_from_json(data | {"points": board.points.tolist()}).arcs == board.arcs
    assert max(links) < 1.75 * distances.min()


@pytest.mark.parametrize(("side", "file"), [(6, "bent-37.json"), (7, "bent-55.json")])
def test_bent_boards_are_numbered_as_in_the_solved_positions(public_data, side, file):
    expected = json.loads((public_data / "y-solved" / file).read_text())
    board = make_board(f"bent:{side}")

    assert board.adjacent == expected["neighbours"]
    assert [sorted(arc) for arc in board.arcs] == expected["sides"]


def borders(board):
    """The cells on either hand of each stretch of outline, and its length."""
    found = {}
    for cell, outline in enumerate(board.outlines):
        for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True):
            key = frozenset((tuple(start), tuple(end)))
            found.setdefault(key, ([], np.linalg.norm(end - start)))[0].append(cell)
    return found.values()


def area(polygon):
    x, y = polygon.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@given(cells=st.integers(9, 40) | st.integers(9, 1000), seed=seeds)
def test_mudcrack_cells_tile_a_triangle_and_touch_where_they_are_neighbours(cells, seed):
    board = make_board(f"mudcrack:{cells}:{seed}")
    shared = [(tuple(pair), length) for pair, length in borders(board) if len(pair) == 2]
    links = [(a, b) for a, row in enumerate(board.adjacent) for b in row if a < b]
    areas = [area(outline) for outline in board.outlines]
    width = np.ptp(np.concatenate(board.outlines)[:, 0])
    data = {"neighbours": board.adjacent, "sides": [sorted(arc) for arc in board.arcs]}

    assert board.num_cells == cells
    assert board_from_json(data | {"points": board.points.tolist()}).arcs == board.arcs
    assert sorted(pair for pair, _ in shared) == links
    assert min(length for _, length in shared) > 0.12 * np.sqrt(np.mean(areas))
    assert min(areas) > 0
    assert sum(areas) == pytest.approx(width**2 * np.sqrt(3) / 4)


def test_mudcrack_is_irregular():
    board = make_board("mudcrack:300:1")
    inner = [len(row) for cell, row in enumerate(board.adjacent) if not board.sides[0, cell]]

    assert {4, 5, 6, 7, 8} <= set(inner)
    assert inner.count(6) < 0.6 * len(inner)


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("mudcrack:9:0", "c423c13d4918e5d5"),
        ("mudcrack:30:1", "d2a8129f04c55302"),
        ("mudcrack:120:7", "d0d21e5d5e160b87"),
        ("mudcrack:1000:4294967295", "a4393e65b33c9b41"),
    ],
)
def test_a_mudcrack_name_means_the_same_board_in_every_release(name, digest):
    assert make_board(name).digest == digest


def test_mudcrack_draws_from_the_published_mulberry32():
    assert _uniform(1, 2).tolist() == [0.6270739405881613, 0.002735721180215478]


def test_a_mudcrack_board_without_a_seed_is_fresh_and_can_be_made_again():
    rng = np.random.default_rng(0)
    first, second = (make_board("mudcrack:60", rng) for _ in range(2))

    assert first.digest != second.digest
    assert make_board(first.name).digest == first.digest
    assert make_board("mudcrack:60", np.random.default_rng(0)).name == first.name


@pytest.mark.parametrize(
    ("typed", "name"),
    [(" Triangle:9 ", "triangle:9"), ("HEX:7X9", "hex:7x9"), ("hex:5x5", "hex:5")],
)
def test_names_are_read_in_any_case(typed, name):
    assert make_board(typed).name == name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("triangle:1", "from 2 to 37"),
        ("triangle:38", "from 2 to 37"),
        ("bent:25", "from 3 to 24"),
        ("hex:5x33", "from 2 to 32"),
        ("hex:5x0", "from 2 to 32"),
        ("mudcrack:8", "from 9 to 1,000"),
        ("mudcrack:99999999999", "from 9 to 1,000"),
        ("mudcrack:20:-1", "the seed must be"),
        ("mudcrack:20:4294967296", "the seed must be"),
        ("triangle:9:1", "unknown board"),
        ("bent:4x4", "unknown board"),
        ("square:9", "unknown board"),
        ("", "unknown board"),
        ("nowhere.json", "cannot read the board file"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(name, cause):
    with pytest.raises(YtrainError, match=cause):
        make_board(name)


def test_builtin_board_never_opens_a_file(tmp_path):
    path = tmp_path / "board.json"
    path.write_text('{"neighbours": [[1,2],[0,2],[0,1]], "sides": [[0,1],[1,2],[2,0]]}')

    assert make_board(str(path)).num_cells == 3
    with pytest.raises(YtrainError, match="unknown board"):
        builtin_board(str(path))
