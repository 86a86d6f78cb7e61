"""`out=FILE.sgf`."""

import json

import pytest
from record_cases import READ
from tiny import tiny_model

from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.eval.analysis.annotations import annotated_sgf
from ytrain.eval.analysis.review import review_game
from ytrain.records import parse_record
from ytrain.records.sgf_syntax import game_text, parse_game
from ytrain.rules import SWAP

MODEL = tiny_model()
# Black's corner loses and White gives the game back. Only b2 wins for White.
GAME = r"""(;FF[4]CA[UTF-16]GM[11]SZ[3]XX[odd][values]GC[Club night];B[a1]C[Renée's [idea\] \\]
(;W[a2]LB[b2:x];B[b2](;W[c1];B[b1];W[a3];B[b3]C[Done])(;W[b1]C[Or this]))(;W[c3];B[b2]))"""


def lines(text):
    """The nodes on the way from the root to each leaf."""
    path, forks, found, previous = [], [], [], None
    for item in parse_game(text, 0, len(text))[0]:
        if item == "(":
            forks.append(len(path))
        elif item == ")":
            found += [path] * (previous != ")")
            path = path[: forks.pop()]
        else:
            path = [*path, item]
        previous = item
    return found


def moves(line):
    return " ".join(f"{tag}{node[tag][0]}" for node in line for tag in "BW" if tag in node)


def test_the_records_own_comments_and_variations_stay_beside_ginnys(run_analyse, tmp_path):
    (tmp_path / "a.sgf").write_bytes(GAME.encode("utf-16"))

    run_analyse("file=a.sgf", "out=b.sgf")

    main, *others = lines((tmp_path / "b.sgf").read_text("utf-8"))
    assert moves(main) == "Ba1 Wa2 Bb2 Wc1 Bb1 Wa3 Bb3"
    assert (main[0]["XX"], main[0]["CA"], main[2]["LB"]) == (["odd", "values"], ["UTF-8"], ["b2:x"])
    assert main[1]["C"][0].startswith("Renée's [idea] \\\n\nGinny (sims=20000): Black wins 0%.")
    assert "Black wins 100%. This blunder costs 100%. Ginny prefers b2." in main[2]["C"][0]
    by_moves = {moves(line): line for line in others}
    assert by_moves["Ba1 Wa2 Bb2 Wb1"][-1]["C"] == ["Or this"]
    second = [line[:7] for line in by_moves if line.startswith("Ba1") and "Wa2" not in line[:7]]
    assert second == ["Ba1 Wc3", "Ba1 Wb2"]
    result = json.loads(run_analyse("file=b.sgf", "json=true").out)
    comments = [result["comment"], *(move["comment"] for move in result["moves"])]
    assert comments == ["Club night", "Renée's [idea] \\", *[""] * 5, "Done"]


def test_a_second_review_adds_nothing_twice():
    once = annotated_sgf(review_game(parse_record(GAME), MODEL, 8))

    assert annotated_sgf(review_game(parse_record(once), MODEL, 8)) == once


def test_an_earlier_output_is_replaced_unless_the_user_has_changed_it(run_analyse, tmp_path):
    (tmp_path / "games").mkdir()
    (tmp_path / "games/a.sgf").write_text(GAME * 2)
    out, arguments = tmp_path / "games/notes.sgf", ["file=games", "out=games/notes.sgf"]

    run_analyse(*arguments, "sims=0")
    run_analyse(*arguments, "sims=1")

    written = out.read_text()
    assert written.count("SZ[3]") == 2 and "sims=0" not in written
    for changed in (written.replace("Done", "Mine", 1), written + GAME, f"My notes\n{written}"):
        out.write_text(changed)
        with pytest.raises(YtrainError, match="changes of your own"):
            run_analyse(*arguments)
        assert out.read_text() == changed


@pytest.mark.parametrize("case", [name for name in READ if name != "long comment"])
def test_every_dialect_reads_back_the_same_and_its_variations_are_ginnys_lines(case):
    text, board, *_ = READ[case]
    board = board and make_board(board)
    review = review_game(record := parse_record(text, board), MODEL, 4)

    written = annotated_sgf(review)

    again = parse_record(written, board)
    assert [(m.colour, m.name) for m in again.moves] == [(m.colour, m.name) for m in record.moves]
    assert again.position.stones.tolist() == record.position.stones.tolist()
    assert (again.position.to_move, again.winner) == (record.position.to_move, record.winner)
    for line in lines(written):
        labels = [node["C"][0] for node in line if "In place of" in node.get("C", [""])[0]]
        for label in labels:
            number = int(label.partition("move ")[2].partition(".")[0])
            played = parse_record(game_text(["(", *line, ")"]), board).moves[number - 1 :]
            advice = review.moves[number - 1].before
            if advice.line[0] == SWAP and played[0].name == "swap-sides":
                continue  # all that an old HexGui can say
            assert [move.name for move in played] == advice.line_names[:8]
            assert played[0].before.stones.tolist() == advice.position.stones.tolist()
            assert played[0].colour == advice.position.to_move
