import pytest
from online_clients import play

from ytrain import BLACK, SWAP, WHITE, make_board
from ytrain.boards import board_to_json


def test_a_whole_side_wins_and_a_watcher_sees_it(url, visit, table):
    black, white, game = table
    watcher = visit(url)
    assert watcher.join(game) is None

    state = play(black, white, 0, 4, 1, 5, 2, 6, 3)

    assert state["outcome"] == {"winner": BLACK, "by": "connection"}
    assert (state["names"], state["watchers"]) == (["Ann", "Bob"], 1)
    assert watcher.state() == state


def test_the_swapped_stone_counts_for_white(table):
    black, white, _ = table

    state = play(black, white, 0, SWAP, 4, 1, 5, 2, 6, 3)

    assert state["outcome"] == {"winner": WHITE, "by": "connection"}


def test_a_game_can_be_played_without_the_pie_rule(url, visit):
    black, white = visit(url), visit(url)
    white.join(black.create(pie=False))
    play(black, white, 0)

    assert white.refused("move", ply=1, move=SWAP) == "illegal_move"


def test_a_player_may_resign_out_of_turn(table):
    black, white, _ = table

    white.send("resign")

    black.expect("state", outcome={"winner": BLACK, "by": "resignation"})
    assert black.refused("move", ply=0, move=0) == "game_over"
    assert black.refused("resign") == "game_over"


def test_the_server_calls_the_flag_unasked(url, visit):
    black, white = visit(url), visit(url)
    white.join(black.create(control={"minutes": 0.002, "increment": 5}))
    play(black, white, 0, 4)

    state = white.expect("state", outcome={"winner": WHITE, "by": "time"})

    assert state["clock"] == {"left": [0, 0.12], "running": None}
    assert black.refused("move", ply=2, move=1) == "game_over"


def test_a_token_returns_to_its_seat_with_the_whole_state(url, visit, table):
    black, white, game = table
    play(black, white, 0, SWAP, 4)
    white.socket.close()
    black.expect("state", present=[True, False])

    assert visit(url).join(game, "Bob") is None
    back = visit(url, white.token)
    assert back.join(game, "Robert") == WHITE

    assert play(black, back, 1)["moves"] == [0, SWAP, 4, 1]
    assert black.state()["names"] == ["Ann", "Robert"]


def test_an_invitation_outlives_its_owners_connection(url, visit):
    owner, friend = visit(url), visit(url)
    game = owner.create(colour="white")
    owner.socket.close()

    assert friend.join(game) == BLACK
    assert visit(url, owner.token).join(game) == WHITE


def test_opening_your_own_invitation_does_not_fill_the_other_seat(url, visit):
    owner = visit(url)
    game = owner.create()

    assert visit(url, owner.token).join(game, "Ann") == BLACK
    assert owner.state()["names"] == ["Ann", None]


def test_a_token_reaches_neither_other_clients_nor_the_database(tmp_path, table):
    black, white, _ = table
    play(black, white, 0, 4)

    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())

    assert b"Ann" in stored
    assert black.token.encode() not in stored
    assert black.token not in "".join(white.heard)


def test_both_get_the_same_mudcrack_board(url, visit):
    black, white = visit(url), visit(url)
    white.join(black.create("mudcrack:30"))

    board = black.latest["joined"]["board"]

    assert board.startswith("mudcrack:30:")
    assert white.latest["joined"]["board"] == board


def test_the_largest_file_board_fits_in_a_message(url, visit):
    contents = board_to_json(make_board("mudcrack:1000:1"))
    black, white = visit(url), visit(url)

    white.join(black.create(contents))

    assert white.latest["joined"]["board"] == contents
    assert play(black, white, 999, SWAP)["moves"] == [999, SWAP]


@pytest.mark.parametrize(("board", "fresh"), [("bent:3", False), ("mudcrack:30:7", True)])
def test_a_rematch_exchanges_the_colours_on_the_same_terms(url, visit, board, fresh):
    black, white, control = visit(url), visit(url), {"minutes": 3, "increment": 2}
    white.join(black.create(board, control=control))
    black.send("resign")
    black.send("rematch")
    black.send("rematch")
    assert black.state()["sequel"] is None

    white.send("rematch")
    sequel = black.expect("state", rematch=None)["sequel"]

    assert visit(url).join(sequel) is None
    assert (black.join(sequel), white.join(sequel)) == (WHITE, BLACK)
    assert black.latest["joined"]["control"] == control
    assert (black.latest["joined"]["board"] != board) == fresh


def test_a_declined_rematch_starts_no_game(table):
    black, white, _ = table
    black.send("resign")
    black.send("rematch")
    white.expect("state", rematch=BLACK)

    white.send("decline")
    white.send("rematch")

    assert (white.state()["rematch"], white.state()["sequel"]) == (WHITE, None)
