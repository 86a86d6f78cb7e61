import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_boards import boards, seeds, stacked, wheel, y_boards

from ytrain.boards import board_from_json, board_to_json, make_board
from ytrain.boards.board_file import MAX_BYTES
from ytrain.errors import YtrainError


def graph(name):
    data = board_to_json(make_board(name))
    return {"neighbours": [list(row) for row in data["neighbours"]], "sides": data["sides"]}


@given(board=boards())
def test_a_board_survives_json(board):
    again = board_from_json(json.loads(json.dumps(board_to_json(board))))

    assert (again.digest, again.arcs) == (board.digest, board.arcs)
    assert (again.family == "hex") == (board.family == "hex")
    np.testing.assert_allclose(again.points, board.points, rtol=1e-6, atol=1e-9)


@given(board=y_boards(), seed=seeds)
def test_a_board_is_valid_however_it_is_numbered_and_is_laid_out_without_folds(board, seed):
    new = np.random.default_rng(seed).permutation(board.num_cells)
    rows = [new[board.adjacent[old]].tolist() for old in np.argsort(new)]
    arcs = tuple(tuple(new[list(arc)].tolist()) for arc in board.arcs)

    again = board_from_json({"neighbours": rows, "sides": [sorted(arc) for arc in arcs]})

    assert again.arcs == arcs
    assert not crossings(again)


def crossings(board):
    links = np.array([(a, b) for a, row in enumerate(board.adjacent) for b in row if a < b])
    start, end = (board.points[links[:, i]] @ [1, 1j] for i in (0, 1))
    left = [
        ((point - start[:, None]) * np.conj(end - start)[:, None]).imag for point in (start, end)
    ]
    straddles = left[0] * left[1] < -1e-12
    return (straddles & straddles.T).any()


def never_draws(rows, sides):
    """The slow, obvious meaning of a valid board: every filling has exactly one winner."""

    def wins(own):
        while own:
            group = [own.pop()]
            for cell in group:
                group += own & set(rows[cell])
                own -= set(rows[cell])
            if all(set(group) & set(side) for side in sides):
                return True
        return False

    cells = set(range(len(rows)))
    fillings = (set(c) for n in range(len(rows) // 2 + 1) for c in itertools.combinations(cells, n))
    return all(wins(cells - black) != wins(black) for black in fillings)


def test_a_rewired_board_is_accepted_only_if_it_never_draws():
    rng, accepted, refused = np.random.default_rng(0), 0, 0
    for _ in range(1500):
        data = graph("bent:3")
        rows = data["neighbours"]
        a = int(rng.integers(9))
        b = int(rng.choice(rows[a]))
        rows[a].remove(b)
        rows[b].remove(a)
        c, d = rng.choice(9, 2, replace=False).tolist()
        if d in rows[c] or {c, d} == {a, b}:
            continue
        rows[c].append(d)
        rows[d].append(c)
        try:
            board_from_json(data | {"points": [[cell, cell] for cell in range(9)]})
        except YtrainError:
            refused += 1
        else:
            accepted += 1
            assert never_draws(rows, data["sides"])

    assert accepted > 10
    assert refused > 300


@pytest.mark.parametrize("data", [wheel(1023), stacked(1024, 0)], ids=["wheel", "stacked"])
def test_the_largest_boards_load_with_cells_of_any_degree_and_can_be_written_back(data):
    board = board_from_json(data)

    assert board.num_cells == 1024
    assert board.neighbours.shape[1] > 60
    assert board_from_json(board_to_json(board)).digest == board.digest


def test_the_public_boards_load(public_data):
    for path in (public_data / "y-solved").glob("*.json"):
        assert make_board(str(path)).num_cells == int(path.stem.split("-")[1])


TRIANGLE = graph("triangle:3")
ROWS = TRIANGLE["neighbours"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "has version 2"),
        ({"neighbours": 5}, "list of lists"),
        ({"neighbours": [[1], [0]]}, "from 3 to 1,024 cells"),
        (wheel(1024), "not 1,025"),
        ({"neighbours": [[1, 6], *ROWS[1:]]}, "cell 0 lists 6, but cells are numbered from 0 to 5"),
        ({"neighbours": [[1, -3], *ROWS[1:]]}, "cell 0 lists -3"),
        ({"neighbours": [[True, 3], *ROWS[1:]]}, "cell 0 lists True"),
        ({"neighbours": [[1.5, 3], *ROWS[1:]]}, "cell 0 lists 1.5"),
        ({"neighbours": [[0, 1, 3], *ROWS[1:]]}, "lists itself"),
        ({"neighbours": [[1, 1, 3], *ROWS[1:]]}, "twice"),
        ({"neighbours": [[1], *ROWS[1:]]}, "cell 3 lists 0, but 0 does not list 3"),
        ({"neighbours": [*ROWS, []]}, "cell 6 is not connected"),
        ({"neighbours": [[1], ROWS[1], ROWS[2], [1, 4, 5], *ROWS[4:]]}, "need 9 links, not 8"),
        ({"sides": [[0, 1, 2], [2, 4, 5]]}, "3 sides, not 2"),
        ({"sides": [[0, 1], [1, 2], [2, 4, 5], [5, 3, 0]]}, "3 sides, not 4"),
        ({"sides": [[0, 1], [2, 4, 5], [5, 3, 0]]}, "sides 0 and 1 must share one corner"),
        ({"sides": [[0, 1, 2], [0, 4, 5], [0, 3]]}, "lies on all three sides"),
        ({"sides": [[0, 2], [2, 4, 5], [5, 3, 1, 0]]}, "side 0 is not one unbroken arc"),
        ({"points": [[0, 0]] * 6}, "spread in x and y"),
        ({"points": [[cell, float("nan")] for cell in range(6)]}, "pairs of numbers"),
        ({"points": [[cell, cell] for cell in range(6)], "outlines": []}, "6 outlines"),
    ],
)
def test_a_bad_board_is_refused_with_its_cause(change, cause):
    with pytest.raises(YtrainError, match=cause):
        board_from_json(TRIANGLE | change)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('{"neighbours": [[1, 2],\n]', "not JSON at line 2"),
        ("[]", "JSON object"),
        ('{"sides": []}', '"neighbours" is missing'),
        ("[" * 100_000, "nested too deeply"),
        (" " * (MAX_BYTES + 1), "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, content, cause):
    (tmp_path / "mine.json").write_text(content)

    with pytest.raises(YtrainError, match=f"mine.json.*{cause}"):
        make_board(str(tmp_path / "mine.json"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = json.dumps({"name": "café"} | TRIANGLE, indent=1, ensure_ascii=False)
    text = text.replace("neighbours", "Neighbors").replace("\n", "\r\n\r\n")
    (tmp_path / "MINE.JSON").write_bytes(text.encode(encoding))

    assert make_board(str(tmp_path / "MINE.JSON")).digest == make_board("triangle:3").digest


def test_whole_numbers_may_have_a_decimal_point():
    data = json.loads(json.dumps(TRIANGLE), parse_int=float)

    assert board_from_json(data).digest == make_board("triangle:3").digest


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 6) | st.floats() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=6),
)


@given(key=st.sampled_from(list(board_to_json(make_board("triangle:3")))), value=ANYTHING)
def test_any_value_gives_a_board_or_a_one_line_refusal(key, value):
    try:
        board = board_from_json(board_to_json(make_board("triangle:3")) | {key: value})
    except YtrainError as error:
        assert "\n" not in str(error)
    else:
        assert board.num_cells == 6
