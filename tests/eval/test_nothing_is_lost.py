"""Commands must not destroy their inputs, the user's files or their own earlier work."""

import json
import os
import resource
import signal
import threading
from pathlib import Path

import pytest
from tiny import tiny_model

from ytrain import Position, YtrainError, make_board, play_ladder, read_record
from ytrain.batch import pack
from ytrain.boards import board_to_json
from ytrain.eval import cli
from ytrain.eval.match.game_files import GameFiles
from ytrain.eval.match.games import GameResult
from ytrain.export import cli as export_cli
from ytrain.export.onnx_file import export_onnx
from ytrain.network.cpu.blocks import allocate
from ytrain.search.solver import prover
from ytrain.search.solver.table import new_table
from ytrain.system.signals import Interrupted, ending_as_interrupt

GAME = GameResult(Position.start(make_board("triangle:2")).play(0).play(1).play(2), 0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (cli.analyse, ["file=a1", "board=mine.json", "out=./mine.json"]),
        (cli.solve, ["board=mine.json", "checkpoint=link.json"]),
        (cli.match, ["a=random", "b=random", "openings=mine.json", "sgf=mine.json"]),
        (export_cli.board, ["board=link.json", "out=mine.json"]),
    ],
)
def test_no_command_writes_over_its_own_input(command, words):
    Path("mine.json").write_text(text := json.dumps(board_to_json(make_board("triangle:4"))))
    Path("link.json").symlink_to("mine.json")

    with pytest.raises(YtrainError, match="own input"):
        command(words)

    assert Path("mine.json").read_text() == text


def ladder():
    play_ladder(players=["random", "rollout:2"], board="hex:3", pairs=1, out=".")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("report.html", ladder),
        ("ladder.csv", ladder),
        ("report.html", lambda: cli.analyse(["file=a1", "board=hex:3", "sims=0", "out=."])),
        ("model.onnx", lambda: export_onnx(tiny_model(), ".")),
    ],
)
def test_a_folder_keeps_the_users_files_and_renews_ytrains_own(name, write):
    Path(name).write_text("mine")
    with pytest.raises(YtrainError, match=f"did not write .*{name}"):
        write()
    assert Path(name).read_text() == "mine"

    Path(name).unlink()
    write()
    write()


def test_two_matches_that_share_a_folder_keep_each_others_games(monkeypatch):
    one, other = GameFiles("games"), GameFiles("games")
    sync = os.fsync

    def let_the_other_in(file):
        monkeypatch.setattr(os, "fsync", sync)
        other.add(GAME, "other", "")

    monkeypatch.setattr(os, "fsync", let_the_other_in)
    one.add(GAME, "one", "")

    assert [read_record(path).black for path in sorted(Path("games").iterdir())] == ["one", "other"]


def test_a_full_disk_leaves_no_half_of_a_game():
    games, limits = GameFiles("games.sgf"), resource.getrlimit(resource.RLIMIT_FSIZE)
    games.add(GAME, "", "")
    before = Path("games.sgf").read_bytes()

    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 20, limits[1]))
    try:
        with pytest.raises(YtrainError, match="cannot write"):
            games.add(GAME, "", "")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert Path("games.sgf").read_bytes() == before


def test_the_checkpoint_of_all_moves_outlasts_a_solve_of_one():
    words = ["board=bent:5", "threads=1"]
    cli.solve([*words, "moves=all", "seconds=0.001"])
    (checkpoint,) = Path("cache").rglob("*.npz")

    cli.solve([*words, "seconds=100"])

    assert checkpoint.exists()


def test_a_checkpoint_that_the_memory_cannot_hold_is_left_whole(monkeypatch):
    cli.solve(["board=bent:7", "seconds=0.3", "checkpoint=work.npz"])
    before = Path("work.npz").read_bytes()
    monkeypatch.setattr(prover, "new_table", lambda cells, size: new_table(cells, 1000))

    with pytest.raises(YtrainError, match="cannot hold"):
        cli.solve(["board=bent:7", "seconds=0.01", "checkpoint=work.npz"])

    assert Path("work.npz").read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_compiled_code_is_always_an_interruption(number):
    if signal.getsignal(number) == signal.SIG_IGN and number == signal.SIGHUP:
        pytest.skip("SIGHUP is ignored, as under nohup")
    starts = pack([GAME.end]).starts
    allocate(starts, 6, 16, 1)

    for _ in range(20):
        with pytest.raises(Interrupted) as caught, ending_as_interrupt():
            threading.Timer(0.005, os.kill, (os.getpid(), number)).start()
            while True:
                allocate(starts, 6, 16, 1)  # Returning its arrays runs Python code.
        assert caught.value.number == number
