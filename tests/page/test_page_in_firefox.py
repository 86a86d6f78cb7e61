"""Whole games in Firefox."""

from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from page.firefox import launch

from ytrain import Position, make_board
from ytrain.rules import SWAP, WHITE


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with launch(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox
        assert firefox.errors == []


def position_in(window):
    fields = parse_qs(urlsplit(window.text("#link")).fragment)
    position = Position.start(make_board(fields["board"][0]), pie=True)
    for move in fields["moves"][0].split(",") if "moves" in fields else []:
        position = position.play(move)
    return position


def test_a_whole_game_against_ginny_is_played_reviewed_and_kept(firefox, site):
    window, rng = firefox.open(f"{site}?board=bent:4&skill=3"), np.random.default_rng(0)

    while (position := position_in(window)).winner is None:
        window.click_cell(rng.choice(position.legal))
        window.wait_for("#counter", f"^Move (?!{len(position.moves)}$)")
        window.wait_for("#status", "^Black to move|wins")

    result = "White wins" if position.winner == WHITE else "Black wins"
    assert window.text("#status") == result
    window.press("My games")
    window.wait_for("#games", f"{result} · {len(position.moves)} moves")
    window.press("Review")
    window.wait_for("#review-black td", "%|–")


def test_a_whole_game_is_played_online(firefox, site):
    ann = firefox.open(f"{site}?board=triangle:4&clock=30|0")
    ann.press("Online")
    ann.press("Play a friend")
    ann.wait_for("#status", "Waiting for your friend")
    bob = firefox.open(ann.text("[aria-label='Link to this game']"))
    bob.press("Take the seat")
    bob.wait_for(".scoreboard", r"\(you\)")
    players = [bob, ann] if "(you)" in bob.text("#name-black") else [ann, bob]

    for ply, cell in enumerate([0, 0, 4, 1, 5, 2, 6, 3]):
        players[ply % 2].wait_for("title", "^Your move")
        players[ply % 2].click_cell(cell)
        for window in players:
            window.wait_for("#counter", f"^Move {ply + 1}$")

    for window in players:
        window.wait_for("#status", "^White wins$")
        assert position_in(window).moves == (0, SWAP, 4, 1, 5, 2, 6, 3)
