import csv
import itertools
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from commands import refusal, ytrain
from tiny import tiny_model

from ytrain.errors import YtrainError
from ytrain.eval.ladder.ladder import play_ladder
from ytrain.eval.ladder.runs import spread
from ytrain.eval.ladder.store import open_store
from ytrain.eval.players.entrants import enter
from ytrain.players import Ginny
from ytrain.search.puct import SEARCH_VERSION
from ytrain.snapshots import snapshot_path

ROLLOUTS = ["rollout:4", "rollout:30", "rollout:300"]


def model_at(step):
    training = {"step": step, "minutes": step / 100, "total_minutes": 60 + step / 100}
    return replace(tiny_model(seed=step), training=training)


@pytest.fixture
def run(tmp_path):
    for step in (100, 200, 300):
        model_at(step).save(snapshot_path(tmp_path / "run", step))
    model_at(300).save(tmp_path / "run" / "model.safetensors")
    return tmp_path / "run"


def rate_run(run, **options):
    return play_ladder(run, board="triangle:5", anchor="random", sims=0, pairs=4, **options)


def test_the_searchs_version_is_in_the_identity_of_exactly_the_players_that_it_affects():
    for player in ("ginny:1", "ginny:0.1s", "skill:1", Ginny(simulations=5)):
        assert enter(player).identity.endswith(f"/search-{SEARCH_VERSION}")
    for player in ("ginny:0", "rollout:10", "random"):
        assert "search" not in enter(player).identity


def test_each_board_gets_ratings_in_order_of_strength_pinned_to_the_anchor():
    ladder = play_ladder(None, ROLLOUTS, ["triangle:7", "hex:5"], anchor="rollout:30", pairs=24)

    for board in ("triangle:7", "hex:5"):
        best, middle, worst = ladder.ratings(board)
        assert [worst.player, middle.player, best.player] == ROLLOUTS
        assert worst.elo_high < middle.elo == 0 < best.elo_low
    assert ladder.new_games == 2 * 2 * 2 * 24


def test_an_interrupted_ladder_plays_only_what_is_missing(tmp_path):
    def interrupt(batch, pairs, done, total):
        if done >= 8:
            raise KeyboardInterrupt

    options = {"players": ROLLOUTS, "board": "triangle:5", "pairs": 12, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        play_ladder(**options, on_batch=interrupt)
    partial = json.loads((tmp_path / "ladder.json").read_text())

    finished, repeated = play_ladder(**options), play_ladder(**options)

    assert not partial["complete"] and finished.complete
    assert (partial["new_games"], finished.new_games, repeated.new_games) == (16, 32, 0)
    assert str(repeated) == str(finished)


def test_a_ladder_stops_at_its_time_limit():
    ladder = play_ladder(None, ROLLOUTS, "triangle:5", pairs=1000, minutes=1e-9)

    assert 0 < ladder.new_games < 100
    assert "stopped early" in str(ladder)


def test_stored_games_follow_the_weights_and_not_the_path(run, tmp_path):
    first = rate_run(run, out=tmp_path / "out")
    moved = shutil.move(run, tmp_path / "moved")

    assert first.new_games == 24 and rate_run(moved, out=tmp_path / "out").new_games == 0

    replace(tiny_model(seed=9), training={"step": 200}).save(snapshot_path(moved, 200))
    assert rate_run(moved, out=tmp_path / "out").new_games > 0


@pytest.mark.parametrize("change", [{"board": "bent:4"}, {"swap": True}, {"openings": "random"}])
def test_games_under_other_conditions_are_not_reused(change, tmp_path):
    options = {"players": ROLLOUTS[:2], "board": "triangle:5", "pairs": 3, "out": tmp_path}
    play_ladder(**options)

    assert play_ladder(**{**options, **change}).new_games == 6


def test_a_newcomer_plays_even_when_the_others_have_games_to_spare(tmp_path):
    play_ladder(None, ROLLOUTS[:2], "triangle:5", pairs=40, out=tmp_path)

    ladder = play_ladder(None, ROLLOUTS, "triangle:5", pairs=8, out=tmp_path)

    assert next(r.games for r in ladder.ratings() if r.player == ROLLOUTS[2]) == 8


def test_a_run_is_rated_against_its_total_training_time_up_to_its_newest_model(run):
    model_at(350).save(run / "model.safetensors")

    ladder = rate_run(run, players=[f"{run}:0"], snapshots=3)

    minutes = {rating.player: rating.minutes for rating in ladder.ratings()}
    assert minutes == {"step-100": 61, "step-200": 62, "step-350": 63.5, "random": None}
    assert f"{run}:0 is the same player as step-350." in str(ladder)
    assert "Training time (minutes)" in ElementTree.fromstring(ladder._repr_svg_()).itertext()


@pytest.mark.parametrize("count", [13, 60, 240, 1000])
def test_a_long_runs_snapshots_are_spread_out_and_stay_chosen_as_it_grows(count):
    picks = spread(count, 12)

    assert len(picks) == 12 and (picks[0], picks[-1]) == (0, count - 1)
    assert max(b - a for a, b in itertools.pairwise(picks)) <= count / 4
    assert len(set(picks) & set(spread(count + count // 10, 12))) >= 9


def test_sweeps_are_bounds_and_strangers_are_disconnected(tmp_path):
    play_ladder(None, ["random", "rollout:500"], pairs=4, out=tmp_path)

    ladder = play_ladder(None, ["random", "rollout:500", "rollout:7"], pairs=0, out=tmp_path)

    rows = ladder.as_dict()["boards"][0]["ratings"]
    assert [row["status"] for row in rows] == ["lower bound", "anchor", "disconnected"]
    assert rows[0]["elo_low"] > 0 and rows[0]["elo"] is rows[0]["elo_high"] is None
    assert "> +" in str(ladder) and "to the anchor: rollout:7." in str(ladder)


def test_the_command_writes_reports_in_which_names_stay_text(run, model_file):
    name = "=<i>&.safetensors"
    shutil.copy(model_file, run.parent / name)
    options = ["run=run", f"players=['{name}:0']", "anchor=random", "sims=0", "pairs=4"]

    result = ytrain("ladder", *options, "board=triangle:5", "json=true", cwd=run.parent)

    printed, out = json.loads(result.stdout), run / "ladder"
    (board,) = printed["boards"]
    assert json.loads((out / "ladder.json").read_text())["boards"] == [board]
    assert sum(map(sum, board["wins"])) == board["games"] == 32
    with (out / "ladder.csv").open(newline="") as file:
        players = {row["player"] for row in csv.DictReader(file)}
    assert players == {"random", "step-100", "step-200", "step-300", f"'{name}:0"}
    page = (run.parent / printed["report"]).read_text("utf-8")
    assert "Training time" in page and "Cross-table" in page and "=&lt;i&gt;&amp;" in page
    assert not any(part in page for part in ("<i>", "<script", "src=", 'href="http'))


def test_several_boards_give_a_figure_of_elo_by_size_and_a_users_figure_is_kept(run, tmp_path):
    options = {"anchor": "random", "sims": 0, "pairs": 2, "scale": "log", "out": tmp_path}
    play_ladder(run, board=["hex:4", "triangle:4"], **options)

    with (tmp_path / "figures/board-sizes.csv").open() as file:
        sizes = {row["board"]: row["cells"] for row in csv.DictReader(file)}
    assert sizes == {"triangle:4": "10", "hex:4": "16"}
    assert (tmp_path / "figures/board-sizes.pdf").read_bytes().startswith(b"%PDF")

    (mine := tmp_path / "figures/1-elo-hex-3.png").write_text("mine")
    with pytest.raises(YtrainError, match="did not write"):
        play_ladder(run, board="hex:3", **options)
    assert mine.read_text() == "mine"


def test_two_ladders_cannot_share_a_folder(tmp_path):
    with open_store(tmp_path):
        assert "another ladder" in refusal(
            "ladder", "players=[random,rollout:5]", f"out={tmp_path}"
        )


def test_a_damaged_or_newer_store_is_refused_and_left_alone(tmp_path):
    store = tmp_path / "games.sqlite"
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(YtrainError, match="newer ytrain"):
        play_ladder(None, ROLLOUTS, out=tmp_path)

    store.write_text("notes" * 100)
    with pytest.raises(YtrainError, match="cannot use the stored games"):
        play_ladder(None, ROLLOUTS, out=tmp_path)
    assert store.read_text() == "notes" * 100


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs run=DIR"),
        ({"run": "nowhere"}, "not a run directory"),
        ({"players": ["random", "RANDOM"]}, "two players that differ"),
        ({"players": ROLLOUTS, "anchor": "nobody"}, "cannot read the player 'nobody'"),
        ({"players": ROLLOUTS, "board": []}, "needs a board"),
        ({"players": ["random"] * 101}, "at most 100 players"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(options, cause, tmp_path):
    with pytest.raises(YtrainError, match=cause):
        play_ladder(**options, out=tmp_path / "out")

    assert not (tmp_path / "out").exists()


def test_a_damaged_snapshot_is_named_and_left_out(tmp_path, capsys):
    for step in range(3):
        replace(tiny_model(step), training={"step": step}).save(snapshot_path(tmp_path, step))
    snapshot_path(tmp_path, 2).write_bytes(b"junk")

    ladder = play_ladder(tmp_path, anchor="random", board="triangle:4", pairs=1, sims=0)

    assert {rating.player for rating in ladder.ratings()} == {"step-0", "step-1", "random"}
    assert "step-000000002.safetensors is damaged" in capsys.readouterr().err


def test_players_may_be_objects_and_their_repeated_pairs_count_once(model_file, tmp_path):
    def ladder():
        players = [Ginny(model_file, 0), Ginny("ginny", 0)]
        return play_ladder(
            players=players, anchor=players[1], pairs=8, openings="none", out=tmp_path
        )

    first = ladder()

    assert (first.new_games, first.boards[0].games, ladder().new_games) == (16, 2, 0)
    assert "7 pairs repeated" in str(first)


def test_paths_with_punctuation_can_be_listed(model_file, tmp_path):
    names = ["it's.safetensors", "a[1].safetensors", "x,y.safetensors"]
    for seed, name in enumerate(names):
        tiny_model(seed).save(tmp_path / name)
    players = f'players=[{names[0]}:0, {names[1]}:0,"{names[2]}:0"]'

    result = ytrain("ladder", players, "pairs=1", "board=triangle:4", "json=true", cwd=tmp_path)

    rated = {rating["player"] for rating in json.loads(result.stdout)["boards"][0]["ratings"]}
    assert rated == {f"{name}:0" for name in names}
