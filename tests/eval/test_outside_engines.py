"""Matches against GTP engines that have dialects and bad habits."""

import json
import shlex
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest
from commands import YTRAIN, ytrain
from tiny_runs import is_alive
from waiting import wait_for

from ytrain.config.options import load_options
from ytrain.errors import YtrainError
from ytrain.eval.ladder.ladder import play_ladder
from ytrain.eval.match.command import MatchOptions
from ytrain.eval.match.match import play_match
from ytrain.eval.players.engine import Dialect
from ytrain.eval.players.entrants import parse_player
from ytrain.rules import SWAP


def engine_ids(log):
    return [int(line[4:]) for line in log.read_text().splitlines() if line.startswith("pid ")]


@pytest.mark.parametrize(
    ("habit", "reason"),
    [
        ("crash", "crashed (out of cheese)"),
        ("hang", "did not answer `genmove white` in 5 s"),
        ("flood", "flooded"),
        ("taken", "illegal move"),
        ("junk", "illegal move 'z99'"),
        ("refuse", "refused `genmove white`: no"),
    ],
)
def test_a_faulty_engine_forfeits_one_game_and_is_restarted(habit, reason, mock_engine, engine_log):
    engines = {"mock": Dialect(mock_engine(habit), timeout=5 if habit == "hang" else 60)}
    pairs = []

    match = play_match(
        "random", "mock", pairs=1, engines=engines, on_pair=lambda _, pair: pairs.append(pair)
    )

    ((player, _, reported),) = match.forfeits
    assert player == "mock" and reason in reported
    first, second = pairs[0].games
    assert first.winner == 0 and second.end.winner is not None
    assert len(engine_ids(engine_log)) == 3  # the trial, the faulty one and its successor
    assert not any(map(psutil.pid_exists, engine_ids(engine_log)))


@pytest.mark.parametrize("habit", ["chatter", "resign"])
def test_chatter_and_resigning_are_no_faults(habit, mock_engine):
    match = play_match("random", "mock", pairs=1, engines={"mock": Dialect(mock_engine(habit))})

    assert (match.games, match.forfeits) == (2, [])


def test_the_children_of_an_engine_end_even_if_it_quits_by_itself(mock_engine, tmp_path):
    children = tmp_path / "children"
    script = f"sleep 600 > /dev/null 2>&1 & echo $! >> {children}; exec {mock_engine()}"
    engines = {"mock": Dialect(shlex.join(["sh", "-c", script]))}

    play_match("random", "mock", pairs=1, engines=engines)

    for pid in map(int, children.read_text().split()):
        with suppress(psutil.NoSuchProcess):
            child = psutil.Process(pid)
            wait_for(lambda child=child: not is_alive(child))


def test_a_ladder_reports_forfeits(mock_engine):
    engines = {"mock": Dialect(mock_engine("crash"))}

    ladder = play_ladder(players=["random", "mock"], pairs=2, engines=engines)

    assert {r.player: r.forfeits for r in ladder.ratings()} == {"random": 0, "mock": 1}
    assert "mock forfeited 1" in str(ladder)


def test_morats_dialect_calls_the_first_mover_white(mock_engine, engine_log):
    options = ["a=random", "b=morat:50", f"engines.morat.command={mock_engine()}", "pairs=1"]

    result = ytrain("match", *options, "board=triangle:5", "openings=none", "json=true")

    assert json.loads(result.stdout)["forfeits"] == []
    heard = engine_log.read_text().split("pid ")[-1].splitlines()[1:]
    assert heard[:3] == ["boardsize 5", "clear_board", "time -m 100 -g 0 -i 50"]
    assert heard[3].startswith("play white ") and heard[4] == "genmove black"


def test_an_engine_without_a_swap_move_sees_the_colours_change_instead(mock_engine, engine_log):
    class Swapper:
        def choose(self, position):
            return SWAP if position.can_swap else position.legal[-1]

    engines, pairs = {"mock": Dialect(mock_engine(family="hex"), setup=("pie {swap}",))}, []

    match = play_match(
        *(Swapper(), "mock", "hex:5", 4),
        swap=True,
        engines=engines,
        on_pair=lambda _, pair: pairs.append(pair),
    )

    assert match.forfeits == []
    assert all(game.end.moves[1] == SWAP for pair in pairs for game in pair.games)
    assert "swap" not in engine_log.read_text()


def test_our_own_engine_can_be_an_opponent_on_fresh_boards(model_file):
    command = shlex.join([YTRAIN, "gtp", f"model={model_file}", "sims={simulations}"])
    own = Dialect(
        command,
        board=("set_board {board}",),
        setup=("param_game allow_swap {swap}",),
        swap_move="swap-pieces",
        timeout=600,
    )

    match = play_match("own:4", "random", "mudcrack:20", 1, swap=True, engines={"own": own})

    assert (match.games, match.forfeits) == (2, [])


def test_an_engine_is_known_by_its_program_and_settings(tmp_path):
    def identity(name, content, player="mock:10"):
        (tmp_path / name).write_text(content)
        (tmp_path / name).chmod(0o755)
        dialect = Dialect(str(tmp_path / name), simulations=("sims {simulations}",))
        return parse_player(player, {"mock": dialect}).identity

    assert identity("one", "old") == identity("two", "old")
    assert (
        len({identity("one", "old"), identity("one", "new"), identity("one", "old", "mock")}) == 3
    )


@pytest.mark.parametrize(
    ("player", "board", "dialect", "cause"),
    [
        ("mock", "triangle:5", {"command": "no-such-engine"}, "cannot find the program"),
        ("mock", "triangle:5", {"command": "false"}, "crashed during `boardsize 5 5`"),
        ("mock", "bent:5", {}, "needs a board with columns and rows"),
        ("mock", "hex:5", {"families": ("triangle",)}, "plays on triangle"),
        ("mock:100", "triangle:5", {}, "must say how to set that budget"),
    ],
)
def test_an_engine_that_could_never_play_is_refused(player, board, dialect, cause, mock_engine):
    engines = {"mock": Dialect(**{"command": mock_engine(), **dialect})}

    with pytest.raises(YtrainError, match=cause):
        play_match("random", player, board, engines=engines)


def test_a_time_out_is_forgiven_once_it_is_raised(mock_engine, tmp_path):
    script = tmp_path / "engine.sh"  # the growing log, if named, would make it another engine
    script.write_text(mock_engine("hang"))

    def ladder(timeout):
        engines = {"mock": Dialect(f"sh {script}", timeout=timeout)}
        found = play_ladder(players=["random", "mock"], pairs=2, engines=engines, out=tmp_path)
        return found.new_games, sum(rating.forfeits for rating in found.ratings())

    assert [ladder(timeout) for timeout in (4, 4, 60, 60)] == [(4, 1), (0, 1), (2, 0), (0, 0)]


def test_a_result_that_forfeits_decide_says_so_and_gives_the_time_taken(mock_engine):
    match = play_match("random", "mock", pairs=1, engines={"mock": Dialect(mock_engine("junk"))})

    result = match.as_dict()
    assert "Forfeits decide" in result["warnings"][0]
    assert 0 <= result["seconds_per_move"]["b"] < 60


def test_mohex_is_kept_to_its_budget_and_offered_no_swap_that_the_board_lacks(
    mock_engine, engine_log, capsys
):
    mohex = load_options("match", MatchOptions, []).engines["mohex"]
    engines = {"mohex": replace(mohex, command=mock_engine(family="hex"))}

    play_match("random", "mohex:0.1s", "hex:4x3", 1, swap=True, engines=engines)
    play_match("random", "mohex:11", "hex:3", 1, engines=engines)

    told = engine_log.read_text()
    assert "extend_unstable_search 0" in told and "perform_pre_search 0" in told
    assert "allow_swap 1" not in told and "at least 1 s a move" in capsys.readouterr().err
    with pytest.raises(YtrainError, match="at random with fewer than 11"):
        parse_player("mohex:10", engines)
