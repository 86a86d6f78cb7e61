"""Making data sets, reading them, and learning from them."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import refusal
from tiny import tiny_model
from tiny_runs import tiny_train

import ytrain
from ytrain.boards import board_to_json
from ytrain.network.backends import initial_weights
from ytrain.selfplay.data.dataset import Dataset
from ytrain.selfplay.data.source import DataSource
from ytrain.selfplay.generate import generate
from ytrain.selfplay.run.checkpoints import load_newest_checkpoint
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe

SMALL = ["boards.max_cells=28", "search.simulations=4", "cluster=inline", "selfplay.games=4"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    generate([f"out={folder}", "games=300", *SMALL])
    return folder


def test_a_data_set_reads_the_same_without_ytrain(data):
    rows, samples = pq.read_table(data).to_pylist(), list(ytrain.read_dataset(data))

    assert len(rows) == 300 == samples[-1].game + 1
    shares = [
        np.exp(-np.array(p) / 16) * (np.array(p) < 255) for row in rows for p in row["policies"]
    ]
    values = [value for row in rows for value in row["values"]]
    for sample, share, value in zip(samples, shares, values, strict=True):
        np.testing.assert_allclose(sample.policy, share / share.sum(), atol=1e-6)
        assert sample.win_rate == pytest.approx((1 + value) / 2, abs=1e-6)
        assert sample.policy[sample.position.legal].sum() == pytest.approx(1, abs=1e-5)
        assert sample.won == (rows[sample.game]["winner"] == sample.position.to_move)
    columns = ("visited_moves", "visits", "move_values")
    searches = [search for row in rows for search in zip(*map(row.get, columns), strict=True)]
    played = [move for row in rows for move in row["moves"][-len(row["values"]) :]]
    assert [sample.move for sample in samples] == played
    for sample, (moves, visits, values) in zip(samples, searches, strict=True):
        assert sample.visits.sum() == sum(visits) <= 4
        assert (sample.visits[moves].tolist(), sample.move_values[moves].tolist()) == (
            visits,
            values,
        )


def test_the_stored_values_of_moves_foretell_who_wins(data):
    samples = [sample for sample in ytrain.read_dataset(data) if sample.visits[sample.move]]
    sure = [sample for sample in samples if abs(sample.move_values[sample.move]) > 0.8]

    assert len(sure) > 200
    assert np.mean([(s.move_values[s.move] > 0) == s.won for s in sure]) > 0.9


@pytest.mark.parametrize("cluster", ["inline", "local"])
def test_generating_goes_on_from_what_is_stored(tmp_path, capsys, cluster):
    shape = board_to_json(ytrain.make_board("mudcrack:120:1"))
    (board := tmp_path / "board.json").write_text(json.dumps(shape))
    words = [
        f"out={tmp_path}/out",
        f"boards.named=[{board}]",
        "boards.named_share=1",
        # From random stones on so large a board, a game repeats only if a seed does.
        "selfplay.scattered_share=1",
        "selfplay.fair_share=0",
        *SMALL,
        "json=true",
    ]

    for games in (5, 12, 12):
        generate(
            [
                *words,
                f"games={games}",
                f"cluster={cluster if games == 5 else 'inline'}",
                "actors.moves=32",
            ]
        )
    wanted = ytrain.make_board(board).digest
    board.unlink()

    assert [json.loads(line)["new_games"] for line in capsys.readouterr().out.splitlines()] == [
        5,
        7,
        0,
    ]
    assert len({game.moves.tobytes() for game in Dataset([tmp_path / "out"]).games()}) == 12
    assert {sample.position.board.digest for sample in ytrain.read_dataset(tmp_path / "out")} == {
        wanted
    }


def test_a_run_can_keep_every_game(tmp_path):
    tiny_train(tmp_path, steps=20, saving={"data": True}, replay={"max_positions": 50})
    result = ytrain.train(tmp_path, steps=40)

    positions = ytrain.read_metrics(tmp_path)[-1]["positions"]
    assert len(list(Dataset([tmp_path]).games())) == result.games
    assert len(list(ytrain.read_dataset(tmp_path))) == positions > 100


def test_a_network_learns_offline_and_carries_on_by_self_play(data, tmp_path):
    tiny_train(tmp_path, data=[data], held_out=0.2, steps=200, log_steps=10)
    first, *_, last = ytrain.read_metrics(tmp_path)

    assert last["held_out_policy_loss"] < first["held_out_policy_loss"] - 0.2
    assert last["held_out_accuracy"] > first["held_out_accuracy"] and last["evaluations"] == 0
    ytrain.train(tmp_path, data=[], steps=300)
    assert ytrain.read_metrics(tmp_path)[-1]["evaluations"] > 0


def test_held_out_games_are_never_trained_on(data):
    recipe = make_recipe(read_settings(["run=unused"]))
    source = DataSource([data, data], 0.3, 10**6)
    source.start(recipe, initial_weights(recipe.architecture, 0), 0, (0,))

    trained = {(g.board, g.moves.tobytes()) for _ in range(3) for g in source.collect(-1)}

    held = {(picks[0][0].board, picks[0][0].moves.tobytes()) for picks in source._held.values()}
    assert not trained & held
    assert 0.2 < len(held) / len(held | trained) < 0.4


def test_a_student_learns_its_teachers_answers_and_not_the_games(data, tmp_path):
    teacher = tiny_model(depth=1, features=())
    teacher.weights["cell_out"] *= 10
    teacher.save(tmp_path / "teacher.safetensors")
    some = [sample.position for sample in ytrain.read_dataset(data)][::40]

    def distance(name, **options):
        student = tiny_train(tmp_path / name, data=[data], steps=150, **options).model
        pairs = zip(
            *(ytrain.Ginny(model).evaluate(some) for model in (student, teacher)), strict=True
        )
        return np.mean([np.abs(own[0] - wanted[0]).sum() for own, wanted in pairs])

    assert distance("taught", teacher=tmp_path / "teacher.safetensors") < distance("plain") / 2


def test_records_are_data_and_a_swap_changes_no_result(tmp_path, capsys):
    games = [
        "(;FF[4]SZ[3];B[a2];W[swap-pieces];B[b2];W[c1];B[c2];W[a1])",  # White joins a1, b1 and c1
        "(;FF[4]SZ[3];B[a1];W[a1])",
        "(;FF[4]SZ[3];B[a1];W[b2])",
    ]
    (tmp_path / "games.sgf").write_text("\n".join(games))

    samples = list(ytrain.read_dataset(tmp_path))

    last = samples[-1]
    assert [sample.won for sample in samples] == [False, True, False, True]
    assert last.position.play(int(last.policy.argmax())).winner == last.position.to_move
    assert last.policy[last.move] == 1 and last.visits is None and last.move_values is None
    assert "2 records were left out" in capsys.readouterr().err
    assert (
        tiny_train(tmp_path / "run", data=[tmp_path / "games.sgf"], held_out=0, steps=3).step == 3
    )
    assert load_newest_checkpoint(tmp_path / "run/checkpoints")[0].facts["replay"]["games"]


def with_visited_moves(table, change):
    field, column = table.schema.field("visited_moves"), table["visited_moves"].to_pylist()
    index = table.schema.get_field_index(field.name)
    return table.set_column(index, field, pa.array(map(change, column), field.type))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table: table.drop_columns("moves"), "no column moves"),
        (lambda table: table.replace_schema_metadata({"ytrain": '{"version": 3}'}), "newer ytrain"),
        (lambda table: table.set_column(3, "moves", [[[5000]] * len(table)]), "do not fit"),
        (lambda table: with_visited_moves(table, lambda moves: moves[:-1]), "do not fit"),
        (lambda table: with_visited_moves(table, lambda _: None), "lacks some"),
        (
            lambda table: with_visited_moves(table, lambda all: [[999] * len(m) for m in all]),
            "out of range",
        ),
    ],
)
def test_a_data_set_that_is_not_sound_is_named(data, tmp_path, spoil, cause):
    pq.write_table(spoil(pq.read_table(next(data.glob("*.parquet")))), tmp_path / "a.parquet")

    with pytest.raises(ytrain.YtrainError, match=cause):
        list(ytrain.read_dataset(tmp_path))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train data=absent", "no data at"),
        ("train data=cut.parquet", "cannot read the data set"),
        ("generate learner.rate=1", "unknown option"),
        ("generate games=0", "games must be"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, command, cause):
    (tmp_path / "cut.parquet").write_text("PAR1")

    assert cause in refusal(*command.split(), cwd=tmp_path)
