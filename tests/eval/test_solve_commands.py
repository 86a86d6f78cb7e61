import json
import os
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import YTRAIN, refusal, ytrain
from pypdf import PdfReader
from solver import solver as brute_force

from ytrain import Position, load_model, make_board, solve
from ytrain.cli import main
from ytrain.eval.solve.puzzles import find_puzzles
from ytrain.rules import COLOUR_NAMES

PUZZLES = Path(__file__).parents[2] / "play/web/public/puzzles.json"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def answer(capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["ytrain", *arguments, "json=true"])
        main()
        return json.loads(capsys.readouterr().out)

    return run


def names(position, moves):
    return {position.move_name(move) for move in moves}


def test_solve_lists_the_winning_moves_of_given_stones_and_of_a_record(answer, tmp_path):
    position = Position.start(make_board("hex:4")).play("b2").play("b3").play("c3")
    (tmp_path / "game.txt").write_text("b2 b3 c3")

    given = answer("solve", "board=hex:4", "black=[b2,C3]", "white=[b3]", "moves=all")
    read = answer("solve", "board=hex:4", f"file={tmp_path / 'game.txt'}", "moves=all")

    expected = names(position, brute_force(position.board)(position))
    for result in (given, read):
        assert set(result["winning_moves"]) == expected
        assert result["winner"] == ("white" if expected else "black")


def test_out_of_time_the_winner_is_null(answer):
    result = answer("solve", "board=bent:9", "seconds=0.2", "memory=8")

    assert (result["winner"], result["winning_moves"], result["line"]) == (None, [], [])


def test_an_interrupted_solve_goes_on_from_its_work(tmp_path):
    arguments = ["solve", "board=bent:7", f"checkpoint={tmp_path / 'work.npz'}", "json=true"]
    assert ytrain(*arguments, "seconds=0.2").returncode == 0
    first = (tmp_path / "work.npz").read_bytes()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    with subprocess.Popen([YTRAIN, *arguments, "seconds=100"], **pipes) as running:
        assert running.stderr.readline().startswith("Resuming with")
        os.kill(running.pid, signal.SIGINT)
        out, err = running.communicate(timeout=120)

    assert running.returncode == 130
    assert json.loads(out)["winner"] is None
    assert "The same command goes on" in err
    assert len((tmp_path / "work.npz").read_bytes()) >= len(first)


def test_a_file_that_is_no_checkpoint_is_refused_and_kept(tmp_path):
    (tmp_path / "notes").write_text("mine")

    assert "not a solver's" in refusal("solve", "board=hex:3", f"checkpoint={tmp_path / 'notes'}")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["solve"], "needs board="),
        (["solve", "board=hex:3", "black=[a1]", "white=[a1]"], "a1 is taken"),
        (["solve", "board=hex:3", "black=[z9]"], "z9"),
        (["solve", "board=hex:3", "seconds=-1"], "seconds"),
        (["openings", "out=map.png"], ".svg or .pdf"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    assert cause in refusal(*arguments)


def test_a_small_boards_swap_map_is_proven(answer, tmp_path):
    start = Position.start(make_board("triangle:4"))
    winning = names(start, brute_force(start.board)(start))

    result = answer("openings", "board=triangle:4", f"out={tmp_path / 'map.pdf'}")

    assert result["win_rates"] == {name: name in winning for name in start.board.cell_names}
    assert result["swap"] == {name: name in winning for name in start.board.cell_names}
    assert all(result["proven"].values())
    assert "proven" in PdfReader(tmp_path / "map.pdf").pages[0].extract_text()


def test_an_estimated_swap_map_says_so_and_has_the_boards_symmetry(answer, tmp_path):
    result = answer("openings", "board=triangle:11", "sims=8", f"out={tmp_path / 'map.svg'}")

    rates = result["win_rates"]
    assert not any(result["proven"].values())
    assert rates["a1"] == rates["k1"] == rates["a11"] < 0.5 < rates["d4"]
    assert "estimates" in "".join(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())


def position_of(puzzle):
    mover = COLOUR_NAMES.index(puzzle["to_move"])
    return Position.setup(make_board(puzzle["board"]), puzzle["black"], puzzle["white"], mover)


def test_new_puzzles_have_one_winning_move_by_brute_force():
    puzzles = [vars(puzzle) for puzzle in find_puzzles("triangle:5", load_model("ginny"), 8)]

    assert puzzles
    for puzzle in puzzles:
        position = position_of(puzzle)
        assert names(position, brute_force(position.board)(position)) == {puzzle["solution"]}


def test_the_pages_puzzles_have_one_winning_move_each():
    puzzles = json.loads(PUZZLES.read_text())["puzzles"]

    assert {puzzle["level"] for puzzle in puzzles} == {1, 2, 3, 4, 5}
    for puzzle in puzzles[::6]:
        position = position_of(puzzle)
        assert names(position, solve(position, moves="all").winning_moves) == {puzzle["solution"]}
