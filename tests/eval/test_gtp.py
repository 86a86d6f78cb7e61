import io
import json
import re
import subprocess
from pathlib import Path

import pytest
from commands import YTRAIN, refusal, ytrain
from hypothesis import given
from hypothesis import strategies as st

from ytrain.boards import make_board
from ytrain.config.options import load_options
from ytrain.errors import YtrainError
from ytrain.eval.gtp.clock import Clock, kgs_clock
from ytrain.eval.gtp.engine import GtpEngine
from ytrain.eval.gtp.options import GtpOptions
from ytrain.eval.gtp.protocol import Requests
from ytrain.records import parse_record, read_record
from ytrain.rules import Position


@pytest.fixture(scope="module")
def start(model_file):
    """Starts an engine in this process, as a function from commands to the last reply."""

    def start_engine(*arguments):
        options = load_options("gtp", GtpOptions, [f"model={model_file}", "sims=8", *arguments])
        engine = GtpEngine(options, lambda: False)
        return lambda *lines: [engine.answer(*line.partition(" ")[::2]) for line in lines][-1]

    return start_engine


def test_a_hexgui_session(model_file):
    lines = Path(__file__).with_name("hexgui_session.gtp").read_text().splitlines()
    commands = "".join(line.partition("->")[0].strip() + "\n" for line in lines)
    expected = [line.partition("-> ") for line in lines if "->" in line]

    result = ytrain("gtp", f"model={model_file}", "board=hex:11", "sims=16", input=commands)

    *replies, rest = result.stdout.split("\n\n")
    assert (result.returncode, rest) == (0, "")
    for (command, _, pattern), reply in zip(expected, replies, strict=True):
        assert re.fullmatch(pattern, reply.rstrip()), (command, reply)


def test_replies_carry_ids_and_untidy_lines_are_read(model_file):
    commands = f"\ufeff7 protocol_version\r\n\n\t8\tPLAY B A1 # why not\r\n9 {'x' * 9000}\n10 fly"

    result = ytrain("gtp", f"model={model_file}", input=commands, encoding="utf-8")

    too_long = "?9 the line is over the limit of 4,096 bytes"
    assert result.stdout.split("\n\n") == ["=7 2", "=8 ", too_long, "?10 unknown command", ""]


def test_json_holds_every_reply(model_file):
    result = ytrain("gtp", f"model={model_file}", "json=true", input="name\nundo\n")

    assert [(r["ok"], r["text"]) for r in json.loads(result.stdout)["replies"]] == [
        (True, "Ginny"),
        (False, "cannot undo"),
    ]


def test_an_interrupt_or_a_clock_ends_a_search_that_would_take_hours(model_file):
    command = [YTRAIN, "gtp", f"model={model_file}", "board=bent:20", "sims=10000000", "swap=false"]
    commands = "genmove b\n# interrupt\ntime_settings 60 0 0\ntime_left w 1 0\ngenmove w\n"

    result = subprocess.run(command, input=commands, capture_output=True, text=True, timeout=240)

    assert re.fullmatch(r"= \d+\n\n= \n\n= \n\n= \d+\n\n", result.stdout)


def test_a_missing_model_is_refused_at_the_start():
    assert "no model at" in refusal("gtp", "model=nowhere.safetensors", input="name\n")


@pytest.mark.parametrize("board", ["triangle:5", "bent:4", "mudcrack:20:7", "hex:4", "hex:3x5"])
def test_whole_games_follow_the_rules(start, board):
    ask, position = start(), Position.start(make_board(board), pie=True)
    ask(f"set_board {board}")

    while position.winner is None:
        assert ask("final_score") == "?"
        position = position.play(ask(f"genmove {'bw'[position.to_move]}"))

    assert ask("final_score") == ("B+", "W+")[position.winner]


def test_the_swap_follows_the_options(start):
    opening = ("boardsize 2", "play b b1")  # which wins Hex of side 2

    assert start("board=hex:5")(*opening, "genmove w") == "swap-pieces"
    assert start("board=hex:5", "swap=false")(*opening, "genmove w") != "swap-pieces"
    ask = start("board=hex:5", "swap_moves_stone=false")
    assert ask(*opening, "play w swap-pieces", "all_legal_moves") == "a1 a2 b2"


def test_hexguis_y_board_has_its_own_cell_names(start):
    bottom_row = ("play b a3", "play b b3", "play b c3", "final_score")

    assert start("board=triangle:3", "cells=hexgui")(*bottom_row) == "B+"
    with pytest.raises(YtrainError, match="no cell 'b3'"):
        start("board=triangle:3")(*bottom_row)


def test_clearing_a_mudcrack_board_without_a_seed_draws_another(start):
    ask = start("board=mudcrack:20", "seed=1")

    assert ask("get_board") != ask("clear_board", "get_board")
    assert ask("set_board mudcrack:20:7", "clear_board", "get_board") == "mudcrack:20:7"


def test_analysis_gives_a_policy_and_win_rates_for_empty_cells(start):
    ask = start("board=triangle:6", "sims=50", "swap=false")
    empty = set(ask("play b b2", "all_legal_moves").split())

    policy, rates, visits = (ask(f"ytrain-{c}").split() for c in ("policy", "win_rates", "visits"))

    assert set(policy[::2]) == empty >= set(rates[::2]) != set()
    assert sum(map(float, policy[1::2])) == pytest.approx(1, abs=0.02)
    assert all(0 <= float(rate) <= 1 for rate in rates[1::2])
    assert sum(map(int, visits[1::2])) >= 50


def test_a_record_loads_up_to_a_move_and_can_be_undone(start, tmp_path):
    path = tmp_path / "A GameResult.sgf"
    path.write_text("(;FF[4]GM[11]SZ[2];B[a1];W[b1];B[a2])")
    ask = start()

    assert ask(f"loadsgf {path}", "final_score") == "B+"
    assert ask(f"loadsgf {path} 3", "all_legal_moves") == "a2 b2"
    assert ask("undo", "all_legal_moves") == "b1 a2 b2"


def test_a_failed_command_changes_nothing_and_never_crashes(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # for printsgf
    ask = start("board=hex:4")
    commands = set(ask("list_commands").split()) - {"param_ytrain"}
    words = "b w white a1 B2 z9 swap swap-sides pass resign 0 2 3 -1 1e9 nan ٣ . hex:3 bent:3"
    arguments = st.lists(st.sampled_from(words.split()), max_size=3)

    @given(st.lists(st.tuples(st.sampled_from(sorted(commands)), arguments), min_size=30))
    def check(lines):
        for command, given_words in lines:
            before = ask("showboard")
            try:
                ask(" ".join([command, *given_words]))
            except YtrainError:
                assert ask("showboard") == before

    check()


@given(st.binary(max_size=200))
def test_any_bytes_are_read_as_requests_with_well_formed_replies(data):
    for request in Requests(io.BytesIO(data)):
        assert re.fullmatch(r"=\d* a\nb\n\n", request.reply(True, "a\n\nb\n"))


@pytest.mark.parametrize(("main", "period", "stones"), [(10, 0, 0), (0, 5, 10), (3, 1, 1)])
def test_spending_every_budget_never_runs_out_of_time(main, period, stones):
    clock, spent = Clock(main, period, stones), []
    for empty in range(121, 0, -2):
        spent.append(clock.budget(empty))
        clock.charge(spent[-1])
        allowed = main + period * (-(-len(spent) // stones) if stones else 0)
        assert sum(spent) < allowed

    assert sum(spent) > allowed / 2


def test_the_line_never_begins_with_a_swap():
    commands = "play black c3\nreg_genmove white\nytrain-line\n"

    result = ytrain("gtp", "board=triangle:7", "sims=16", "json=true", input=commands)

    _, move, line = (reply["text"] for reply in json.loads(result.stdout)["replies"])
    assert move == "swap-pieces" and line and "swap" not in line


@pytest.mark.parametrize(
    ("plays", "written"),
    [
        ("b a2,w swap-pieces,b c3", ";B[a2];W[swap-pieces];B[c3]"),
        ("b a2,w swap-sides,w c3,b pass", ";B[a2];W[swap-sides];W[c3];B[pass]"),
        ("b a2,w swap-pieces,w c3", ";B[a2];W[swap-pieces];B[pass];W[c3]"),
        ("w a1,w b1,b c3", ";PL[W];W[a1];W[b1];B[c3]"),
        ("b a2,w resign", "RE[B+Resign];B[a2]"),
    ],
)
def test_printsgf_keeps_every_move_and_loads_again(start, tmp_path, plays, written):
    ask, again = start("board=hex:3"), start()

    text = ask(*(f"play {play}" for play in plays.split(",")), "printsgf")

    assert "GM[11]SZ[3]" in text and text.replace("\n", "").endswith(written + ")")
    assert ask(f"printsgf {tmp_path}/My Game.sgf") == ""
    assert again(f"loadsgf {tmp_path}/My Game.sgf", "showboard") == ask("showboard")


def test_printsgf_follows_a_loaded_record_and_undo(start, tmp_path):
    (tmp_path / "a.sgf").write_text("(;SZ[3]PB[Ann]AB[a1];W[b1];AE[a1]AB[c1];B[a2];W[b2])")

    record = parse_record(start()(f"loadsgf {tmp_path}/a.sgf", "undo", "printsgf -"))

    assert (record.black, [move.name for move in record.moves]) == ("Ann", ["b1", "a2"])
    assert record.position.stones.tolist() == [2, 1, 0, 0, 2, 2, 2, 2, 2]
    assert "RU[pie]" in start()("printsgf") and "RU" not in start("swap=false")("printsgf")


def test_printsgf_replaces_only_what_it_wrote(start, tmp_path):
    ask, path = start(), tmp_path / "game.sgf"
    path.touch()  # as a controller's temporary file is

    ask(f"printsgf {path}", "play b c3", f"printsgf {path}")

    assert len(read_record(path).moves) == 1
    path.write_text("(;C[My notes])")
    for name in (path, tmp_path):
        with pytest.raises(YtrainError, match="exists"):
            ask(f"printsgf {name}")
    assert path.read_text() == "(;C[My notes])"


def test_kgs_time_settings_are_read_and_byoyomi_counts_periods(start):
    def clock(text):
        return kgs_clock(tuple(text.split()))

    assert clock("none") is None
    assert clock("absolute 60") == clock("byoyomi 60 30 0") == Clock(60)
    assert clock("canadian 60 30 5") == Clock(60, 30, 5)
    assert 20 < clock("byoyomi 0 30 5").budget(100) < 30
    assert 20 < clock("byoyomi 60 30 5").told(30, 5).budget(100) < 30
    assert 4 < clock("canadian 60 30 5").told(30, 5).budget(100) < 6
    ask = start("sims=10000000", "board=bent:20", "swap=false")
    assert ask("kgs-time_settings BYOYOMI 0 0.2 3", "genmove b").isdecimal()
    with pytest.raises(YtrainError, match="syntax error"):
        ask("kgs-time_settings fischer 60 5")


def test_gogui_sees_the_triangle_in_its_own_rhombus_and_the_end_of_the_game(start):
    ask = start("board=triangle:3", "cells=gogui")

    assert (ask("gogui-rules_game_id"), ask("gogui-rules_board_size")) == ("Y", "3 hex")
    assert ask("play B A1", "play W C3", "gogui-rules_board") == ". . O\n. . ?\nX ? ?"
    assert ask("gogui-rules_legal_moves") == "A3 B3 A2 B2"
    assert ask("play B A2", "gogui-rules_side_to_move") == "white"
    assert ask("play W B2", "play B A3", "gogui-rules_legal_moves") == ""
    assert ask("gogui-rules_final_result") == "Black wins."


def test_gogui_has_no_column_i_and_no_swap(start):
    ask = start("board=hex:11", "cells=gogui")

    assert ";B[i1]" in ask("play B J11", "printsgf")
    assert ask("showboard").split()[:12] == [*"abcdefghjkl", "11"]
    assert ask("boardsize 2", "play b b2", "genmove w") != "swap-pieces"
    with pytest.raises(YtrainError, match="cannot read a swap"):
        ask("param_game allow_swap 1")


def test_the_rules_commands_use_the_engines_own_cell_names(start):
    ask = start("board=hex:3x4")

    assert (ask("gogui-rules_game_id"), ask("gogui-rules_board_size")) == ("Hex", "3 4")
    assert ask("set_board bent:4", "gogui-rules_legal_moves") == ask("all_legal_moves")
    with pytest.raises(YtrainError, match="rows and columns"):
        ask("gogui-rules_board")


@pytest.mark.parametrize(("opening", "winner"), [("b2", "black"), ("a3", "white")])
def test_solve_names_the_winner_and_a_line_that_ends_in_their_win(start, opening, winner):
    ask = start("board=hex:3", "cells=gogui")  # whose a3 is an acute corner
    ask(f"play b {opening}")

    found, *line = ask("ytrain-solve 600").split()

    ask(*(f"play {'wb'[turn % 2]} {cell}" for turn, cell in enumerate(line)))
    assert (found, ask("final_score")) == (winner, f"{winner[0].upper()}+")
    assert ask("ytrain-solve") == winner


def test_solve_claims_nothing_when_it_is_out_of_time_or_interrupted(start, model_file):
    options = load_options("gtp", GtpOptions, [f"model={model_file}", "board=hex:8"])

    assert start("board=hex:8")("ytrain-solve 0.05") == "unknown"
    assert GtpEngine(options, lambda: True).answer("ytrain-solve", "100000") == "unknown"
