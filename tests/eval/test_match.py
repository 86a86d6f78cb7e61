import json
import signal
import subprocess

import pytest
from commands import YTRAIN, refusal, ytrain
from waiting import wait_for

from ytrain.errors import YtrainError
from ytrain.eval.match import command
from ytrain.eval.match.match import play_match
from ytrain.eval.players.entrants import parse_player
from ytrain.eval.ratings.elo import Sprt
from ytrain.players import Ginny
from ytrain.records import read_record
from ytrain.rules import SWAP


def pairs_of(*arguments, **options):
    pairs = []
    play_match(*arguments, **options, on_pair=lambda match, pair: pairs.append(pair))
    return pairs


class FirstFree:
    def choose(self, position):
        return position.legal[0]


def test_a_pair_shares_its_board_and_opening_and_each_pair_has_its_own():
    pairs = pairs_of("random", "random", "mudcrack:30", pairs=10)

    starts = [{(g.end.board.digest, g.end.moves[:3]) for g in pair.games} for pair in pairs]
    assert [len(start) for start in starts] == [1] * 10
    assert len({digest for start in starts for digest, _ in start}) == 10


def test_a_deterministic_player_splits_every_pair_with_itself_in_varied_games():
    match = play_match(FirstFree(), FirstFree(), "triangle:7", pairs=12)

    assert tuple(match.tally) == (0, 12, 0)
    assert match.distinct_games == 12


def test_under_the_pie_rule_white_may_take_the_opening_stone():
    pairs = pairs_of("rollout:200", "rollout:200", "hex:5", 10, swap=True, openings="random")

    assert {game.end.moves[1] == SWAP for pair in pairs for game in pair.games} == {True, False}


def test_a_seed_fixes_the_games(model_file):
    def games(seed):
        pairs = pairs_of(f"{model_file}:4", "rollout:20", "bent:4", pairs=3, seed=seed)
        return [game.end.moves for pair in pairs for game in pair.games]

    assert games(1) == games(1) != games(2)


@pytest.mark.parametrize("budget", ["0", "8", "0.002s"])
def test_a_model_plays_at_any_budget(model_file, budget):
    match = play_match(f"{model_file}:{budget}", Ginny(model_file, 2), "triangle:5", 2, swap=True)

    assert match.games == 4


@pytest.mark.parametrize(
    ("a", "b", "accepted"), [("rollout:100", "random", "elo1"), ("random", "rollout:100", "elo0")]
)
def test_the_sprt_stops_a_lopsided_match_early(a, b, accepted):
    result = play_match(a, b, "triangle:7", pairs=500, sprt=Sprt()).as_dict()

    assert result["sprt"]["accepted"] == accepted
    assert result["pairs"] < 50


def test_a_player_is_its_weights_and_budget_and_not_its_path(model_file, tmp_path):
    copy = tmp_path / "a:b" / "model.safetensors"
    copy.parent.mkdir()
    copy.write_bytes(model_file.read_bytes())

    identities = [parse_player(p).identity for p in (f"{model_file}:8", f"{copy.parent}:8")]

    assert identities[0] == identities[1] != parse_player(f"{model_file}:9").identity


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"a": "rolout:10"}, "cannot read the player"),
        ({"a": "rollout:0"}, "cannot read the player"),
        ({"a": "rollout:-5"}, "simulations must be"),
        ({"a": "rollout:0s"}, "time must be"),
        ({"a": "skill:11"}, "skill must be"),
        ({"a": "runs/none:16"}, "no model at"),
        ({"a": 16}, "not a player"),
        ({"pairs": 0}, "pairs must be"),
        ({"seed": -1}, "seed must be"),
        ({"board": "triangle:99"}, "no board"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(YtrainError, match=cause):
        play_match(**{"a": "random", "b": "random", **options})


def test_the_command_refuses_in_one_line():
    assert "elo0 below elo1" in refusal("match", "sprt=true", "elo0=50", "elo1=0")


def test_the_command_prints_a_sweep_as_a_bound_and_saves_its_games(tmp_path):
    options = ["a=rollout:500", "b=random", "pairs=4", "json=true", "sgf=games.sgf"]

    result = json.loads(ytrain("match", *options, cwd=tmp_path).stdout)

    assert (result["wins"], result["games"], result["elo_high"]) == (8, 8, None)
    assert 0 < result["elo_low"] < result["elo"]
    records = [read_record(tmp_path / "games.sgf", game=number) for number in range(1, 9)]
    assert {(record.black, record.white)[record.winner] for record in records} == {"rollout:500"}
    assert sorted(record.winner for record in records) == [0] * 4 + [1] * 4


def test_a_stopped_match_reports_the_games_that_it_played(mock_engine):
    options = ["a=random", "b=mock", f"engines.mock.command={mock_engine('junk')}", "pairs=99999"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([YTRAIN, "match", *options, "json=true"], **pipes) as process:
        assert "forfeits" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        output, errors = process.communicate()

    assert process.returncode == 128 + signal.SIGTERM and "Traceback" not in errors
    assert json.loads(output)["games"] >= 2


def test_ray_plays_the_same_games_from_a_folder_that_holds_an_eval_py(model_file, tmp_path):
    (tmp_path / "eval.py").write_text("raise SystemExit('the wrong eval')")
    options = [f"a={model_file}:4", "b=rollout:5", "board=mudcrack:20", "pairs=20"]

    for cluster in ("inline", "local"):
        result = ytrain("match", *options, f"cluster={cluster}", f"sgf={cluster}.sgf", cwd=tmp_path)
        assert result.returncode == 0, result.stderr

    assert (tmp_path / "local.sgf").read_text() == (tmp_path / "inline.sgf").read_text()


def test_repeated_pairs_are_no_evidence(model_file):
    match = play_match("ginny:0", f"{model_file}:0", pairs=24, openings="none", sprt=Sprt())

    result = match.as_dict()
    assert (result["wins"], result["distinct_pairs"], result["sprt"]["accepted"]) == (48, 1, None)
    assert match.elo_low < 0 and "1 distinct among 24" in result["warnings"][0]


def test_saved_games_are_added_to_a_collection_and_never_replace_a_file(tmp_path):
    (tmp_path / "mine.sgf").write_text("(;SZ[5]PB[Me];B[a1])")
    (tmp_path / "notes.sgf").write_text("my notes")
    options = ["a=random", "b=random", "pairs=1", "openings=none"]

    assert "added to its end" in ytrain("match", *options, "sgf=mine.sgf", cwd=tmp_path).stderr

    assert [read_record(tmp_path / "mine.sgf", game=n).black for n in (1, 3)] == ["Me", "random"]
    assert "choose another sgf=" in refusal("match", *options, "sgf=notes.sgf", cwd=tmp_path)
    assert (tmp_path / "notes.sgf").read_text() == "my notes"


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_games_outlive_a_closed_terminal_and_a_kill(tmp_path, number):
    words = [YTRAIN, "match", "a=random", "b=rollout:0.01s", "pairs=99999", "sgf=games.sgf"]
    options = {"cwd": tmp_path, "stdout": subprocess.DEVNULL}
    # Under nohup the command would inherit an ignored SIGHUP, and never end.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(words, **options) as process:
        try:
            wait_for(lambda: any(f.read_text().count(")") > 1 for f in tmp_path.glob("*.sgf")))
        finally:
            process.send_signal(number)

    assert read_record(tmp_path / "games.sgf", game=2).winner is not None


def test_a_command_restores_the_signal_handlers(capsys):
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = list(map(signal.getsignal, numbers))

    command.run(["a=random", "b=random", "pairs=1", "openings=none"])

    assert list(map(signal.getsignal, numbers)) == before
