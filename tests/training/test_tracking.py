import io
import json
import sys

import psutil
from tiny_runs import tiny_train
from wandb.proto.wandb_internal_pb2 import Record

from ytrain.records import parse_record
from ytrain.selfplay.run.directory import read_metrics
from ytrain.selfplay.training.progress import Progress

ROW = {
    "step": 1200,
    "minutes": 2.5,
    "games": 3400,
    "games_per_second": 21.0,
    "loss": 3.25,
    "policy_loss": 2.0,
    "value_loss": 0.5,
    "strength_wins": 15,
    "strength_games": 20,
    "strength_elo": 191.0,
}


def wandb_history(path):
    """The rows in an offline run: a LevelDB log, small enough here to lie in its first block."""
    data, rows = path.read_bytes()[7:], []
    while data:
        size = int.from_bytes(data[4:6], "little")
        record, data = Record.FromString(data[7 : 7 + size]), data[7 + size :]
        if record.HasField("history"):
            items = record.history.item
            rows.append({i.key or i.nested_key[0]: json.loads(i.value_json) for i in items})
    return rows


def test_wandb_mirrors_every_leg_offline_under_one_id(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    run, children = tmp_path / "run", psutil.Process().children()
    strength = {"pairs": 1, "opponent": "random", "board": "triangle:5"}

    for steps in (10, 15):
        tiny_train(run, steps=steps, strength=strength, wandb={"mode": "offline"})

    files = sorted((run / "wandb").glob("offline-run-*/*.wandb"))
    mirrored = [row for file in files for row in wandb_history(file)]
    for ours, theirs in zip(read_metrics(run), mirrored, strict=True):
        assert ours.items() <= theirs.items()
    assert mirrored[-1]["strength_games"] == 2
    assert len({file.name for file in files}) == 1
    assert not list((tmp_path / "home").iterdir())
    assert psutil.Process().children() == children


def test_wandb_online_without_a_key_neither_prompts_nor_stops_the_run(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    for name in ("WANDB_API_KEY", "NETRC"):
        monkeypatch.delenv(name, raising=False)

    assert tiny_train(tmp_path / "run", steps=2, wandb={"mode": "online"}).finished

    assert "wandb login" in capsys.readouterr().err


def test_self_play_games_are_saved_as_records(tmp_path):
    tiny_train(tmp_path, steps=5, saving={"games": 1})

    [file] = (tmp_path / "games").iterdir()
    assert parse_record(file.read_text()).moves


def test_games_on_a_users_own_board_are_saved_with_that_board(tmp_path):
    board = tmp_path / "three.json"
    edges = [[1, 2], [0, 2, 3, 4], [0, 1, 4, 5], [1, 4], [1, 2, 3, 5], [2, 4]]
    board.write_text(json.dumps({"neighbours": edges, "sides": [[0, 1, 3], [3, 4, 5], [5, 2, 0]]}))
    options = {"boards": {"named": [board], "named_share": 1}, "saving": {"games": 1}}

    tiny_train(tmp_path / "run", steps=5, **options)

    [file] = (tmp_path / "run" / "games").iterdir()
    assert parse_record(file.read_text()).board.num_cells == 6


def test_progress_is_plain_lines_off_a_terminal(capsys):
    with Progress(10, "random on triangle:5") as progress:
        progress.show(ROW)

    assert capsys.readouterr().err == (
        "0:07:30 left, step 1,200, 3,400 games (21.0 games/s), loss 3.250 (policy 2.000,"
        " value 0.500), won 15/20 against random on triangle:5 (+191 Elo)\n"
    )


def test_time_left_follows_a_limit_on_steps_that_comes_first(capsys):
    Progress(10, "random", steps=2400).show(ROW)

    assert capsys.readouterr().err.startswith("0:02:30 left")


def test_progress_redraws_in_place_on_a_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")

    with Progress(10, "random") as progress:
        progress.show(ROW)
        progress.show({**ROW, "minutes": 3})

    before, _, after = terminal.getvalue().rpartition("\x1b[1A")  # the cursor moves up
    assert "0:07:30 left" in before and "0:07:00 left" in after
