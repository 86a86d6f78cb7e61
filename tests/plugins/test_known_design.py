"""Every command uses a plug-in's own design. It is run from a folder outside the checkout."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import onnxruntime
import pytest
from commands import refusal, ytrain
from online_clients import play_process
from tiny_runs import tiny_arguments

from ytrain import Position, make_board, onnx_inputs, parse_record, read_record

PLUGIN = "plugins=[my design.py]"
CORNERS = {"a1", "g1", "a7"}  # of triangle:7, and the only cells with two neighbours


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    shutil.copy(Path(__file__).with_name("known.py"), folder / "my design.py")
    train(folder, "inline")
    return folder


def run(work, *arguments, **options):
    result = ytrain(*arguments, PLUGIN, "json=true", cwd=work, **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def train(work, cluster):
    options = {
        "cluster": cluster,
        "steps": 3,
        "network.design": "known",
        "network.options.sharpness": 30,
        "boards": {"named": ["triangle:7"], "named_share": 1},
        "selfplay": {"scattered_share": 0},
        "actors": {"count": 1, "moves": 32},
    }
    run(work, "train", *tiny_arguments(cluster, **options))


@pytest.mark.parametrize("cluster", ["inline", "local"])
def test_self_play_uses_it(work, cluster):
    if not (work / cluster).exists():
        train(work, cluster)

    text = max((work / cluster / "games").iterdir()).read_text()

    games = [parse_record(text, game=number + 1) for number in range(text.count("(;"))]
    assert len(games) > 1
    assert all({game.moves[1].name, game.moves[2].name} <= CORNERS for game in games)


@pytest.mark.parametrize("cluster", ["inline", "local"])
def test_a_match_uses_it(work, cluster):
    players = ("a=./inline:0", "b=./inline:2", "board=triangle:7", "openings=none", "pairs=1")

    run(work, "match", *players, f"sgf={cluster}.sgf", f"cluster={cluster}")

    assert {move.name for move in read_record(work / f"{cluster}.sgf").moves[:3]} == CORNERS


def test_a_ladder_uses_it(work):
    run(
        work,
        "ladder",
        "run=inline",
        "anchor=random",
        "board=triangle:7",
        "pairs=1",
        "sims=0",
        "openings=none",
    )

    with closing(sqlite3.connect(work / "inline/ladder/games.sqlite")) as database:
        rows = database.execute("SELECT a_name, b_name, games FROM pairs").fetchall()
    blacks = [
        (name, game)
        for *names, games in rows
        for name, game in zip(names, json.loads(games), strict=True)
    ]
    assert {game["moves"].split()[0] for name, game in blacks if name != "random"} == {"a1"}


def test_gtp_uses_it(work):
    commands = "genmove black\ngenmove white\ngenmove black\n"

    found = run(
        work, "gtp", "model=inline", "board=triangle:7", "sims=0", "swap=false", input=commands
    )

    assert {reply["text"] for reply in found["replies"]} == CORNERS


def test_analysis_uses_it(work):
    (work / "game.sgf").write_text("(;GM[y]SZ[7];B[a1];W[c3];B[g1];W[c2])")

    assert run(work, "analyse", "file=game.sgf", "model=inline", "sims=4")["best"] == "a7"


def assert_is_known(onnx):
    board, session = make_board("bent:6"), onnxruntime.InferenceSession(onnx)
    sets = session.get_modelmeta().custom_metadata_map["feature_sets"]
    positions = [Position.start(board).play(cell) for cell in range(3)]

    logits, values = session.run(["logits", "value"], onnx_inputs(positions, sets))

    np.testing.assert_allclose(logits, [[-30 * len(ring) for ring in board.adjacent]] * 3)
    assert values.shape == (3,)


def test_the_export_is_it(work):
    assert_is_known((work / run(work, "export", "model=inline")["path"]).read_bytes())


def test_the_page_is_served_it(work):
    from browsers import require_page

    require_page()
    with play_process("model=inline", PLUGIN, "database=games", cwd=work) as (_, url):
        assert_is_known(httpx.get(url + "model.onnx", trust_env=False).content)


@pytest.mark.parametrize(
    "command", ["match a=./inline", "export model=inline", "train init=inline"]
)
def test_without_the_plug_in_nothing_is_imported_and_the_design_is_named(work, command):
    said = refusal(*command.split(), cwd=work)

    assert "'known'" in said and "plugins=" in said


def test_a_run_keeps_its_design_options(work):
    said = refusal("train", "run=inline", PLUGIN, "network.options.sharpness=1", cwd=work)

    assert "network.options.sharpness=1.0 does not fit the run" in said
