"""What the first release stored still opens, whole. The files in 1/ were written by it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors
from online_clients import Client, open_socket, running

import ytrain
from ytrain.selfplay.games.replay import ReplayBuffer
from ytrain.selfplay.run.checkpoints import load_newest_checkpoint
from ytrain.selfplay.run.settings import read_settings


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("1"), tmp_path / "1"))


@pytest.mark.parametrize(
    "path", ["run/model.safetensors", Path(ytrain.__file__).with_name("ginny-1.safetensors")]
)
def test_a_model_keeps_its_digest(path):
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["ytrain"])

    ytrain.load_model(path).save("again.safetensors")

    assert header["format"] == 1
    assert ytrain.load_model("again.safetensors").digest == header["digest"]


def test_a_run_resumes_with_its_weights_optimiser_and_games():
    before, rows = load_newest_checkpoint(Path("run/checkpoints"))[0], ytrain.read_metrics("run")
    digest, replay = (
        ytrain.load_model("run").digest,
        ReplayBuffer(read_settings(["run=run"]).replay),
    )
    replay.restore(before.part("replay"), before.facts["replay"])
    assert replay.size == rows[-1]["window"]
    assert all((game.weights == 1).all() for game in replay.games)

    assert ytrain.load_model(ytrain.train("run").model).digest == digest  # it has finished
    assert ytrain.train("run", steps=11).step == 11

    after = load_newest_checkpoint(Path("run/checkpoints"))[0]
    assert after.part("learner").keys() == before.part("learner").keys()
    assert {int(v) for k, v in after.part("learner").items() if k.endswith("count")} == {11}
    assert ytrain.read_metrics("run")[:-1] == rows
    assert np.array_equal(after.part("replay")["moves"][:5], before.part("replay")["moves"][:5])


def test_a_run_keeps_its_recipe_though_the_defaults_have_gained_options():
    config = read_settings(["run=run"])

    assert (config.selfplay.fair_share, config.selfplay.leaning) == (0, 1)
    assert config.replay.evenness == 0
    assert read_settings(["run=run", "replay.evenness=2"]).replay.evenness == 2


def stored_ladder(pairs):
    players = ["random", "rollout:20"]
    options = {"anchor": "random", "pairs": pairs, "sims": 2, "out": "ladder"}
    return ytrain.play_ladder("run", players, "triangle:5", **options)


def assert_same_ratings(new, old):
    for own, stored in zip(new["ratings"], old["ratings"], strict=True):
        assert own.items() >= stored.items()


def test_a_ladder_reports_its_stored_games_with_the_same_ratings():
    (before,) = json.loads(Path("ladder/ladder.json").read_text())["boards"]

    Path("ladder/report.html").write_text(  # This is how the first release's report began.
        '<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport"'
        ' content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
    )

    ladder = stored_ladder(pairs=0)

    assert (ladder.new_games, ladder.earlier) == (0, ())
    assert_same_ratings(ladder.as_dict()["boards"][0], before)
    assert "played with version 1 of the search" in repr(ladder)


def test_new_games_are_rated_apart_from_those_of_the_old_search_which_are_still_reported():
    (before,) = json.loads(Path("ladder/ladder.json").read_text())["boards"]

    ladder = stored_ladder(pairs=4)

    (now,), (earlier,) = ladder.as_dict()["boards"], ladder.as_dict()["earlier"]
    models = [rating for rating in now["ratings"] if rating["step"] is not None]
    assert 0 < sum(rating["games"] for rating in models) <= 2 * ladder.new_games
    assert not {r["identity"] for r in models} & {r["identity"] for r in before["ratings"]}
    # New games between players that do not use the search count in both tables.
    old, kept = (
        {r["identity"]: (r["wins"], r["games"]) for r in table["ratings"] if r["step"] is not None}
        for table in (before, earlier)
    )
    assert kept == old
    assert "triangle:5 (search version 1)" in Path("ladder/report.html").read_text()
    assert stored_ladder(pairs=4).new_games == 0


def test_records_and_board_files_give_their_games():
    boards = [ytrain.make_board(name) for name in ("board.json", "hex:4", "bent:4") for _ in "ab"]

    for path, board in zip(sorted(Path("records").iterdir()), boards, strict=True):
        record = ytrain.read_record(path)
        assert record.board.digest == board.digest
        assert len(record.moves) == path.read_text().count(";") - 1
        assert (record.black, record.white)[record.position.winner] == "rollout:20"
    assert boards[0].digest == ytrain.make_board("mudcrack:12:3").digest


def test_an_online_game_goes_on(monkeypatch):
    monkeypatch.setattr("ytrain.play.limits.KEEP_STARTED", 10**10)  # however old the file is
    with running(Path("games.sqlite")) as url, open_socket(url) as socket:
        white = Client(socket, "b" * 32)

        assert white.join("1d725103e2cf806a") == ytrain.WHITE
        white.send("move", ply=3, move=1)

        assert white.expect("state", moves=[0, 4, 2, 1])["names"] == ["Ann", "Bob"]
