"""Folders, records and Parquet files that could be learnt from wrongly."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tiny import tiny_model
from tiny_runs import tiny_train

import ytrain
from ytrain import YtrainError, make_board
from ytrain.network.cpu.gradient import KernelGradient
from ytrain.selfplay.data import parquet
from ytrain.selfplay.data.dataset import Dataset
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.generate import generate

# The games are long, so that two are not the same by chance.
SMALL = ["boards.min_cells=28", "selfplay.played_out_share=1"]
SMALL += ["boards.max_cells=28", "search.simulations=4", "cluster=inline", "selfplay.games=4"]
HEX = "(;GM[11]SZ[5]RE[{}];B[c3];W[d1];B[b2];W[e4])"
# HexGui's cell (x, y) is the triangle's (x, y - x). No stone lies outside that half.
HEXGUI_Y = "a1 a2 b2 a3 b3 c3 a4 b4 c4 d4 b5 c5 d6 a6 e6 f7"


def games_in(source, board=None):
    return [game.moves.tobytes() for game in Dataset([source], board).games()]


def test_a_folder_gives_each_game_once_through_links_and_skips_hidden_folders(tmp_path):
    for name, cell in {
        "all/a.sgf": "a1",
        "all/.hidden/a.sgf": "a2",
        "elsewhere/b.sgf": "a3",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(HEX.format("B+R").replace("c3", cell))
    for name, target in {"linked": "elsewhere", "twice": "elsewhere", "loop": "all"}.items():
        (tmp_path / "all" / name).symlink_to(tmp_path / target)

    assert sorted(game.moves[0] for game in Dataset([tmp_path / "all"]).games()) == [0, 10]


@pytest.mark.parametrize(("result", "rate"), [("B+R", 0), ("B+T", None), ("W+Forfeit", None)])
def test_only_a_result_that_was_earned_on_the_board_is_a_target(tmp_path, result, rate):
    (tmp_path / "game.sgf").write_text(HEX.format(result))

    first = next(ytrain.read_dataset(tmp_path / "game.sgf"))

    assert (first.win_rate, first.won) == (rate, None if rate is None else False)
    assert first.policy[first.position.board.cell("d1")] == 1


@pytest.mark.parametrize(
    "losses",
    [{"policy": 0, "value": 1, "reply": 0, "owner": 0}, {"value": 1}],
    ids=["kernel", "jax"],
)
def test_a_game_lost_on_time_gives_the_value_no_gradient(tmp_path, losses):
    (tmp_path / "games.sgf").write_text(HEX.format("B+R") + HEX.format("W+T"))
    resigned, timed_out = Dataset([tmp_path]).games()
    model = tiny_model()
    gradient = KernelGradient(model.architecture, losses, 1)

    def of(*games):
        examples = make_examples([(game, 1) for game in games], np.random.default_rng(0))
        return gradient(model.weights, gradient.prepare([examples]))

    (alone, loss), (both, same_loss) = of(resigned), of(resigned, timed_out)

    assert same_loss["value"] == pytest.approx(loss["value"]) != 0
    np.testing.assert_allclose(both["value"], alone["value"], atol=1e-6)


def test_y_from_hexgui_is_learnt_only_once_its_board_is_given(tmp_path):
    moves = "".join(f";{'BW'[n % 2]}[{cell}]" for n, cell in enumerate(HEXGUI_Y.split()))
    (path := tmp_path / "y.sgf").write_text(f"(;AP[HexGui:0.10]GM[11]SZ[7]RE[B+R]{moves})")

    with pytest.raises(YtrainError, match="give board=triangle:7"):
        list(ytrain.read_dataset(path))
    with pytest.raises(YtrainError, match="give data_board=triangle:7"):
        tiny_train(tmp_path / "run", data=[str(path)], steps=1)
    samples = list(ytrain.read_dataset(path, board="triangle:7"))

    assert [samples[1].position.move_name(s.move) for s in samples[:2]] == ["a2", "b1"]


def test_passes_over_the_data_are_counted_on_after_resuming(tmp_path):
    (path := tmp_path / "games.txt").write_text("a1 b1 a2 b2 a3\nb1 a1 b2 a2 b3\n")
    options = {"data": [str(path)], "data_board": "hex:3", "held_out": 0, "log_steps": 1}

    for steps in (4, 6):
        tiny_train(tmp_path / "run", steps=steps, **options)

    passes = [row["passes"] for row in ytrain.read_metrics(tmp_path / "run") if "passes" in row]
    assert passes == sorted(passes) and passes[-1] > passes[3] > 1


def test_the_public_awkward_records_read_as_expected(public_data):
    folder = public_data / "awkward-training"
    expected = json.loads((folder / "expected.json").read_text())

    for name, facts in expected.items():
        if "games" in facts:
            games = list(Dataset([folder / name], facts.get("board")).games())
            winners = ["BW"[game.winner] for game in games]
            assert (len(games), winners) == (facts["games"], facts.get("winners", winners)), name
            assert np.isnan(games[0].values).all() == ("value_target" in facts), name
        if "moves" in facts:
            assert [make_board(facts["board"]).cell_names[m] for m in games[0].moves] == facts[
                "moves"
            ]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    generate([f"out={folder}", "games=1", *SMALL])
    return pq.read_table(next(folder.glob("*.parquet")))


@pytest.mark.parametrize(
    ("column", "change", "cause"),
    [
        ("neighbours", lambda rows: [sorted(r, key=lambda n: n % 999) for r in rows], "in order"),
        ("policies", lambda rows: [rows[0][:-1], [*rows[1], 255], *rows[2:]], "same length"),
        ("policies", lambda rows: [[255] * len(rows[0]), *rows[1:]], "policy that is empty"),
        ("policies", lambda rows: [[0] * len(rows[0]), *rows[1:]], "taken cell"),
        ("weights", lambda weights: [0] * len(weights), "all 0"),
        ("values", lambda values: [None, *values[1:]], "damaged"),
        *((name, lambda _: None, "null") for name in ("board", "moves", "policies", "step")),
    ],
)
def test_a_parquet_file_that_would_teach_nonsense_is_refused(
    table, tmp_path, column, change, cause
):
    (row,) = table.to_pylist()
    changed = pa.Table.from_pylist([row | {column: change(row[column])}], table.schema)
    pq.write_table(changed, tmp_path / "games.parquet")

    with pytest.raises(YtrainError, match=cause):
        games_in(tmp_path)


def test_generating_after_a_file_is_removed_repeats_no_game(tmp_path):
    for games in (4, 8):
        generate([f"out={tmp_path}", f"games={games}", *SMALL])
    (tmp_path / "games-000001.parquet").unlink()

    generate([f"out={tmp_path}", "games=8", *SMALL])

    assert len({*games_in(tmp_path)}) == 8


class Killed(BaseException):
    pass


@pytest.mark.parametrize("command", ["generate", "train"])
def test_kills_at_random_moments_leave_every_stored_game_exactly_once(
    tmp_path, monkeypatch, command
):
    rng, write, left = np.random.default_rng(0), parquet.write_atomic, 0

    def write_until_killed(path, content):
        """After a kill nothing more reaches the disk, just as after `kill -9`."""
        nonlocal left
        if (left := left - 1) >= 0:
            write(path, content)
        if left <= 0:
            raise Killed

    def work():
        if command == "generate":
            generate([f"out={tmp_path / 'work'}", "games=60", *SMALL, "actors.moves=30"])
            return 60
        options = {"saving.data": True, "actors.moves": 20, "boards.min_cells": 28}
        return tiny_train(tmp_path / "work", steps=60, **options).games

    monkeypatch.setattr(parquet, "GAMES_PER_FILE", 10**6 if command == "generate" else 3)
    monkeypatch.setattr("ytrain.selfplay.generate._SAVE_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "write_atomic", write_until_killed)
        for _ in range(3):
            left = rng.integers(1, 5)
            with pytest.raises(Killed):
                work()
    total = work()

    games = list(Dataset([tmp_path]).games())
    assert len({(g.moves.tobytes(), g.values.tobytes()) for g in games}) == len(games) == total


def test_a_given_board_leaves_the_records_that_name_another_alone(tmp_path):
    (tmp_path / "a.txt").write_text("a1 b1 a2 b2 a3\nb1 a1 b2 a2 b3\n")
    (tmp_path / "b.sgf").write_text(HEX.format("B+R"))

    assert [game.board for game in Dataset([tmp_path], "hex:3").games()] == [
        "hex:3",
        "hex:3",
        "hex:5",
    ]
