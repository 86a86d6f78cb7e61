"""Files with several games or openings, which must not be merged or cut short."""

import pytest

from ytrain import BLACK, WHITE, YtrainError, make_board, parse_record
from ytrain.eval.match.opening_files import read_openings

HEX = make_board("hex:3")


def names(record):
    return " ".join(move.name for move in record.moves)


@pytest.mark.parametrize(
    "text",
    [
        "a1 b1 a2 b2 a3\n\nc3 a2 c1 b2 a1 c2\n",
        "b a1,w b1,b a2,w b2,b a3,B\r\nb c3,w a2,b c1,w b2,b a1,w c2,W\r\n",
        "1. a1 b1 2. a2 b2 3. a3 black\n1. c3 a2 2. c1 b2 3. a1 c2 white",
    ],
)
def test_a_game_on_each_line_is_a_game_of_its_own(text):
    first, second = (parse_record(text, HEX, game) for game in (1, 2))

    assert (names(first), first.winner) == ("a1 b1 a2 b2 a3", BLACK)
    assert (names(second), second.winner) == ("c3 a2 c1 b2 a1 c2", WHITE)


def test_unfinished_games_are_told_apart_by_their_repeated_cells_and_keep_a_named_winner():
    assert names(parse_record("a1 b1 a2\nb1 a1 c3", HEX, 2)) == "b1 a1 c3"
    assert parse_record("a1 b1 W\nc1 c2 B", HEX).winner == WHITE


def test_one_game_may_still_run_over_several_lines():
    assert names(parse_record("1. a1 b1\n2. a2 b2\n3. a3\n", HEX)) == "a1 b1 a2 b2 a3"


def test_a_list_that_is_too_long_names_the_limit():
    with pytest.raises(YtrainError, match="limit of 20,000 characters"):
        parse_record("a1 b2 " * 4000, HEX)


@pytest.mark.parametrize("rule", ["misere", "Misère", "Reverse Hex"])
def test_a_game_in_which_connecting_loses_is_refused(rule):
    with pytest.raises(YtrainError, match=f"RU.{rule.split()[0]}"):
        parse_record(f"(;GM[11]SZ[3]RU[{rule}];B[a1])")


@pytest.mark.parametrize(
    ("text", "openings"),
    [
        ("board,moves\nhex:3,a1,b2,c3\nhex:3,b1,,\n", ["a1 b2 c3", "b1"]),
        ("(;GM[11]SZ[3](;B[a1](;W[b2])(;W[c3];B[a2]))(;B[b1]))", ["a1 b2", "a1 c3 a2", "b1"]),
    ],
)
def test_openings_keep_surplus_cells_and_every_leaf_of_a_tree(tmp_path, text, openings):
    (tmp_path / "book").write_text(text)

    found = read_openings(str(tmp_path / "book"), HEX)

    assert [" ".join(HEX.cell_names[move] for move in moves) for moves in found] == openings


def test_surplus_cells_that_could_belong_to_another_column_are_refused(tmp_path):
    (tmp_path / "book").write_text("moves,rate\na1,b2,0.5\n")

    with pytest.raises(YtrainError, match="line 2: it has more cells"):
        read_openings(str(tmp_path / "book"), HEX)
