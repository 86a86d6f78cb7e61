import io
import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import psutil
from tiny_runs import tiny_arguments, tiny_train
from wandb.proto.wandb_internal_pb2 import Record

from ytrain import __version__
from ytrain.eval.ladder import command
from ytrain.eval.tracking import WandbConfig, tracking
from ytrain.metrics import read_metrics
from ytrain.records import parse_record
from ytrain.selfplay import cli
from ytrain.selfplay.report.verdict import Verdict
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
    "strength_elo_low": 20.0,
    "strength_elo_high": 360.0,
}
EARLY = Verdict("too early", "")


def wandb_records(path, kind):
    """From an offline run: a LevelDB log, in which a record may go on in the next block."""
    data, at, pieces, records = path.read_bytes(), 7, b"", []
    while at + 7 <= len(data):
        if (left := -at % 32768) in range(1, 7):
            at += left
            continue
        size, is_last = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6] in (1, 4)
        pieces, at = pieces + data[at + 7 : at + 7 + size], at + 7 + size
        if is_last:
            records, pieces = [*records, Record.FromString(pieces)], b""
    return [getattr(record, kind) for record in records if record.HasField(kind)]


def as_dict(items):
    return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}


def wandb_history(path):
    rows = [as_dict(history.item) for history in wandb_records(path, "history")]
    return [row for row in rows if "loss" in row]


def test_wandb_mirrors_a_resumed_run_offline_under_one_id(tmp_path, monkeypatch):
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
    assert [wandb_records(file, "run")[0].resume for file in files] == [False, True]
    models = [artifact for file in files for artifact in wandb_records(file, "artifact")]
    assert [set(a.aliases) for a in models if a.type == "model"] == [
        {p.stem, "latest"} for p in sorted(run.glob("models/*"))
    ]
    assert {"<svg" in path.read_text() for path in run.glob("wandb/*/files/media/html/*")} == {True}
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
        progress.show(ROW, EARLY)

    assert capsys.readouterr().err == (
        "0:07:30 left, step 1,200, 3,400 games (21.0 games/s), loss 3.250 (policy 2.000,"
        " value 0.500), won 15/20 against random on triangle:5, Elo +191 (95%: +20 to +360)\n"
    )


def test_a_stalled_run_does_not_show_its_old_speed(capsys, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: now)
    now = 0
    progress = Progress(10, "random")
    progress.show(ROW, EARLY)

    for now in (1, 16):  # noqa: B007
        progress.tick(150, 1200, 3400)

    line = capsys.readouterr().err.splitlines()[-1]
    assert "no new game or step for 15 s" in line and "games/s" not in line


def test_time_left_follows_a_limit_on_steps_that_comes_first(capsys):
    Progress(10, "random", steps=2400).show(ROW, EARLY)

    assert capsys.readouterr().err.startswith("0:02:30 left")


def test_progress_redraws_in_place_on_a_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")

    with Progress(10, "random") as progress:
        progress.show(ROW, EARLY)
        progress.show({**ROW, "minutes": 3}, EARLY)

    before, _, after = terminal.getvalue().rpartition("\x1b[1A")  # the cursor moves up
    assert "0:07:30 left" in before and "0:07:00 left" in after


def test_a_sweep_shares_a_group_and_its_ladder_is_tracked(tmp_path):
    options = {"steps": 1, "wandb.mode": "offline", "wandb.tags": ["idea"]}
    cli.train(["-m", *tiny_arguments(tmp_path / "rates", **options), "learner.rate=0.1,0.2"])
    command.run(
        [
            f"run={tmp_path}/rates",
            "anchor=random",
            "pairs=1",
            "sims=0",
            "wandb.mode=offline",
            "wandb.name=mine",
        ]
    )

    ladder, *runs = (
        wandb_records(f, "run")[0] for f in sorted(tmp_path.glob("rates/*/wandb/offline*/*.wandb"))
    )

    assert [(run.run_group, run.display_name, run.tags) for run in runs] == [
        ("rates", f"learner.rate={rate}", ["idea"]) for rate in (0.1, 0.2)
    ]
    head = subprocess.run(
        ["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    config = as_dict(runs[0].config.update)
    assert (config["ytrain_version"], config["git_commit"]) == (
        __version__,
        head.stdout.strip() or None,
    )
    media = [path.name for path in tmp_path.glob("rates/ladder/wandb/offline*/files/media/*/*")]
    assert (ladder.display_name, sorted(name[:4] for name in media)) == (
        "mine",
        ["grou", "plot", "rati"],
    )


def test_the_strength_reading_can_be_against_a_gtp_engine(tmp_path):
    mock = Path(__file__).parents[1] / "eval/mock_engine.py"
    engines = {"mock": {"command": f"{sys.executable} {mock} triangle none {tmp_path}/log"}}

    tiny_train(
        tmp_path / "run", steps=1, engines=engines, strength={"pairs": 1, "opponent": "mock"}
    )

    assert read_metrics(tmp_path / "run")[-1]["strength_games"] == 2
    assert "genmove" in (tmp_path / "log").read_text()


def test_an_online_mirror_starts_beside_the_callers_own_wandb_run(tmp_path, monkeypatch):
    wandb = Mock(**{"login.return_value": False, "api.api_key": "key"})  # as while it has a run
    monkeypatch.setitem(sys.modules, "wandb", wandb)

    with tracking(WandbConfig("online", "project", None, None, (), None), tmp_path, {}):
        assert wandb.init.call_args.kwargs["mode"] == "online"

    wandb.teardown.assert_not_called()
