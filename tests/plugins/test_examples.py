"""The examples of a design, a feature set, a board family and a loss, all in one run."""

import json
from pathlib import Path

import httpx
import numpy as np
import pytest
from browsers import browser, click_cell, require_page  # noqa: F401
from online_clients import play_process
from playwright.sync_api import expect
from tiny import random_position
from tiny_runs import tiny_train

import ytrain
from ytrain.batch import pack
from ytrain.export.onnx_file import largest_difference, onnx_bytes
from ytrain.export.site import export_site
from ytrain.features.compute import compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.backends import initial_weights, make_evaluator
from ytrain.rules import winning_group

FOLDER = Path(__file__).parents[2] / "examples"
EXAMPLES = [FOLDER / f"{name}.py" for name in ("attention", "contact", "honeycomb", "result")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    options = {
        "network": {
            "design": "attention",
            "options": {"depth": 1},
            "features": ["contact", "groups"],
        },
        "learner": {"losses": {"result": 0.5}},
        "boards": {"honeycomb": 100},
    }
    return tiny_train(tmp_path_factory.mktemp("run"), plugins=EXAMPLES, steps=60, **options).run


def test_every_example_is_short():
    assert all(len(path.read_text().splitlines()) < 50 for path in FOLDER.glob("*.py"))


def test_they_train_together_and_resume(run):
    rows = ytrain.read_metrics(run)

    assert rows[-1]["owner_loss"] < rows[0]["owner_loss"]
    assert "reply_loss" not in rows[0]  # the design has no such output
    parts = {"policy": 1, "value": 3, "owner": 1, "result": 0.5}
    assert rows[0]["loss"] == pytest.approx(
        sum(w * rows[0][f"{k}_loss"] for k, w in parts.items()), 1e-4
    )
    assert ytrain.train(run, steps=62).step == 62
    assert ytrain.read_record(min((run / "games").iterdir())).board.num_cells == 19


def test_the_feature_set_counts_each_players_neighbours(run):
    position = ytrain.Position.setup(ytrain.make_board("triangle:4"), ["b1"], ["a2", "c1"], 1)

    columns = ytrain.onnx_inputs([position], "contact groups")["features"][0]

    assert columns.shape == (10, 9 + 9 + 2)
    np.testing.assert_allclose(columns[position.board.cell("b2"), -2:], [2 / 6, 1 / 6])


@pytest.mark.parametrize("size", [2, 3, 18])
def test_a_honeycomb_has_a_centred_hexagonal_number_of_cells_and_one_winner(run, size):
    board = ytrain.make_board(f"honeycomb:{size}")

    assert board.num_cells == 3 * size * (size - 1) + 1
    for black in np.random.default_rng(0).random((20, board.num_cells)) < 0.5:
        assert bool(winning_group(board, black, 0)) != bool(winning_group(board, ~black, 1))


def test_a_game_on_a_plug_ins_board_carries_the_board(run):
    text = ytrain.game_sgf(ytrain.Position.start(ytrain.make_board("honeycomb:3")).play(4))

    assert ytrain.parse_record(text).board.family == "file"


def test_the_attention_network_exports_for_any_board(run):
    design = Architecture("attention", {"depth": 2}, ("groups",))
    model = ytrain.Model(design, initial_weights(design, 0))

    assert largest_difference(onnx_bytes(model), model, ["hex:9", "mudcrack:33:3"]) < 1e-4


def test_a_static_site_cannot_have_a_plug_ins_features(run, tmp_path):
    require_page()
    with pytest.raises(ytrain.YtrainError, match="cannot compute the feature set contact"):
        export_site(ytrain.load_model(run), tmp_path)


@pytest.fixture(scope="module")
def server(run):
    require_page()
    plugins = f"plugins={json.dumps(list(map(str, EXAMPLES)))}"
    with play_process(f"model={run}", plugins, f"database={run}/games.sqlite") as (_, url):
        yield url


def ask(url, board="triangle:5", positions=(), **options):
    body = {"board": board, "positions": positions}
    return httpx.post(url + "evaluate", json=body, trust_env=False, timeout=120, **options)


def test_the_server_evaluates_what_a_browser_cannot(run, server):
    model, rng = ytrain.load_model(run), np.random.default_rng(0)
    batch = pack(some := [random_position(ytrain.make_board("triangle:5"), rng) for _ in range(3)])
    features = compute_features(batch, model.architecture.features)
    logits, values = make_evaluator(model.architecture, model.weights)(batch, features)

    answer = ask(
        server, positions=[{"stones": p.stones.tolist(), "to_move": p.to_move} for p in some]
    )

    np.testing.assert_allclose(answer.json()["logits"], logits, atol=1e-5)
    np.testing.assert_allclose(answer.json()["values"], values, atol=1e-5)


EMPTY = {"stones": [2] * 15, "to_move": 0}


@pytest.mark.parametrize(
    ("question", "status", "cause"),
    [
        ({"positions": [EMPTY] * 65}, 400, "at most 64"),
        ({"positions": [{"stones": [2], "to_move": 0}]}, 400, "has 15 stones"),
        ({"positions": [{"stones": [7] * 15, "to_move": 0}]}, 400, "positions"),
        ({"positions": [EMPTY], "board": "mine.json"}, 400, "unknown board"),
        (
            {"positions": [{"stones": [2] * 703, "to_move": 0}] * 20, "board": "triangle:37"},
            400,
            "slots",
        ),
        ({"positions": [EMPTY] * 9000}, 413, "bytes"),
        ({"positions": [EMPTY], "headers": {"origin": "http://other.test"}}, 403, "page"),
    ],
)
def test_the_server_keeps_its_limits(server, question, status, cause):
    answer = ask(server, **question)

    assert (answer.status_code, cause in answer.text) == (status, True), answer.text


def test_the_page_plays_through_the_server(server, browser):  # noqa: F811
    page = browser.new_page()
    with page.expect_response(lambda response: response.url.endswith("/evaluate"), timeout=120_000):
        page.goto(f"{server}?board=triangle:5&white_skill=2&pie=false")

    click_cell(page, 6)

    expect(page.locator("#counter")).to_have_text("Move 2", timeout=120_000)
