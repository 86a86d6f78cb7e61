"""Each refusal names its cause, and leaves the game fit to be played to its end."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from online_clients import play
from websockets.exceptions import ConnectionClosed

from ytrain import BLACK, SWAP, WHITE, make_board
from ytrain.boards import board_to_json
from ytrain.play import limits
from ytrain.play.messages import Refusal, decode


@pytest.fixture
def begun(table):
    """A game after two moves, which must still play out as planned when the test is over."""
    black, white, _ = table
    play(black, white, 0, 4)
    yield table
    state = play(black, white, 1, 5, 2, 6, 3)
    assert state["moves"] == [0, 4, 1, 5, 2, 6, 3]
    assert (state["outcome"]["winner"], state["names"]) == (BLACK, ["Ann", "Bob"])


def closing_reason(client):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            client.socket.recv(timeout=30)
    return closed.value.rcvd


@pytest.mark.parametrize("owner_stays", [True, False])
def test_of_many_taking_one_seat_at_once_exactly_one_gets_it(url, visit, owner_stays):
    owner, rivals = visit(url), [visit(url) for _ in range(8)]
    game = owner.create()
    if not owner_stays:  # the game must then come from the database
        owner.send("lobby")
        owner.expect("offers")

    for rival in rivals:
        rival.send("join", game=game, token=rival.token)
    colours = [rival.expect("joined")["colour"] for rival in rivals]

    assert (colours.count(WHITE), colours.count(None)) == (1, 7)
    winner = rivals.pop(colours.index(WHITE))
    for rival in rivals:
        assert "both seats are taken" in rival.expect("refused")["message"]
    owner.join(game)
    assert play(owner, winner, 0, 4)["watchers"] == 7


def test_a_move_out_of_turn_is_refused(begun):
    assert begun[1].refused("move", ply=2, move=9) == "not_your_turn"


def test_a_repeated_move_is_refused_even_on_your_next_turn(begun):
    black, white, _ = begun

    assert white.refused("move", ply=1, move=4) == "wrong_ply"
    assert black.refused("move", ply=0, move=9) == "wrong_ply"
    assert "move 1 has already been played" in black.latest["refused"]["message"]
    assert black.refused("move", ply=4, move=9) == "wrong_ply"


def test_an_illegal_move_is_refused(begun):
    for move in (4, 10, SWAP):
        assert begun[0].refused("move", ply=2, move=move) == "illegal_move"


def test_a_watcher_or_a_stranger_can_change_nothing(url, visit, begun):
    watcher, stranger = visit(url), visit(url)
    watcher.join(begun[2])

    for client in (watcher, stranger):
        assert client.refused("move", ply=2, move=9) == "no_seat"
        for kind in ("resign", "withdraw", "rematch", "decline"):
            assert client.refused(kind) == "no_seat"


def test_a_rematch_waits_for_the_end(begun):
    assert begun[0].refused("rematch") == "not_over"


def test_no_move_is_made_before_the_opponent_arrives(url, visit):
    owner = visit(url)
    owner.create()

    assert owner.refused("move", ply=0, move=0) == "not_started"


def test_a_malformed_message_is_refused(begun):
    black = begun[0]
    moves = ["true", '"9"', "9.5", "NaN", "null", "-2", "9" * 5000, '9,"colour":1']
    texts = ["", "{", "[]", "null", "{}", b"\x00\xff", "[" * 100_000, '{"type":[]}']
    texts += ['{"type":"undo"}', '{"type":"move"}', '{"type":"\\ud800"}']
    texts += ['{"type":"move","ply":2,"move":' + move + "}" for move in moves]

    for text in texts:
        black.socket.send(text)
        refusal = black.expect("refused", code="malformed")
        assert len(refusal["message"]) < 300


def test_bad_terms_are_refused_by_name(begun):
    black = begun[0]
    for field, value in [
        ("token", "1234"),
        ("colour", "red"),
        ("control", {"minutes": 0, "increment": 0}),
        ("control", {"minutes": 181, "increment": 0}),
        ("control", {"minutes": 1, "increment": -1}),
    ]:
        fields = {"token": black.token, "board": "bent:3", field: value}
        assert black.refused("create", **fields) == "malformed"
        assert field in black.latest["refused"]["message"]


def test_a_bad_board_is_refused_and_no_file_is_read(begun, tmp_path):
    black, path = begun[0], tmp_path / "board.json"
    path.write_text(json.dumps(board_to_json(make_board("bent:3"))))

    for board in (str(path), "mudcrack:1001", "hex:33", {"neighbours": [[1], [0]]}):
        assert black.refused("create", token=black.token, board=board) == "bad_board"


def test_an_oversized_message_is_refused(begun):
    assert begun[0].refused("ping", padding=" " * limits.MESSAGE_BYTES) == "too_large"


def test_a_huge_message_closes_only_its_own_connection(url, visit, begun):
    second_tab = visit(url, begun[0].token)
    second_tab.join(begun[2], "Ann")

    # Only the header, which states the length: the server need not wait for the rest.
    second_tab.socket.socket.sendall(b"\x81\xff" + (10**9).to_bytes(8) + bytes(4))

    assert closing_reason(second_tab).code == 1009


def test_markup_in_a_name_is_refused(begun):
    black, _, game = begun
    for name in ("<script>alert(1)</script>", "<IMG src=x>", "a\x00b", "\u202eeve", "n" * 41):
        assert black.refused("join", game=game, token=black.token, name=name) == "bad_name"
        assert black.refused("create", board="bent:3", token=black.token, name=name) == "bad_name"


def test_any_other_name_stays_as_it_is(url, visit):
    owner = visit(url)
    for name in ("'); DROP TABLE games; --", "I <3 Y & Hex", "Ωμέγα 囲碁 👩‍🔬", "n" * 40):
        owner.create(name=name)
        assert owner.state()["names"][0] == name


def test_a_flood_is_refused_and_then_cut_off(url, visit, begun):
    flooder = visit(url)
    with contextlib.suppress(ConnectionClosed):
        for _ in range(5 * limits.MESSAGE_BURST):
            flooder.send("ping")

    flooder.expect("refused", code="too_fast")
    assert "50 a second" in closing_reason(flooder).reason


@pytest.mark.parametrize("limit", ["OPEN_GAMES", "OFFERS", "OPEN_GAMES_PER_ADDRESS"])
def test_games_past_a_limit_are_refused_until_one_ends(url, visit, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    first, second = (
        visit(url, additional_headers={"X-Forwarded-For": "192.0.2.1"}) for _ in range(2)
    )
    first.create(listed=True)

    assert second.refused("create", token=second.token, board="bent:3", listed=True) == "full"
    first.send("withdraw")
    first.expect("closed")
    second.create(listed=True)


def test_watchers_cannot_crowd_a_player_out(url, visit, begun, monkeypatch):
    monkeypatch.setattr(limits, "WATCHERS", 1)
    _, white, game = begun
    visit(url).join(game)
    late = visit(url)

    assert late.refused("join", game=game, token=late.token) == "full"
    assert visit(url, white.token).join(game) == WHITE


@pytest.mark.parametrize("limit", ["CONNECTIONS", "CONNECTIONS_PER_ADDRESS"])
def test_connections_past_a_limit_are_told_so(url, visit, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    proxied = {"additional_headers": {"X-Forwarded-For": "192.0.2.1"}}
    visit(url, **proxied).expect("hello")

    assert "limit of 1 connections" in closing_reason(visit(url, **proxied)).reason


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)
KEYS = st.sampled_from(["token", "name", "board", "control", "game", "ply", "move"])


@given(kind=st.sampled_from(["create", "join", "move"]), fields=st.dictionaries(KEYS, VALUES))
def test_any_json_is_understood_or_refused_as_malformed(kind, fields):
    try:
        assert decode(json.dumps({"type": kind, **fields})).type == kind
    except Refusal as refusal:
        assert refusal.code == "malformed"
