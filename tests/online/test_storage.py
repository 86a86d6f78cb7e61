import contextlib
import shutil
import sqlite3
import time
from types import SimpleNamespace

import pytest
from online_clients import play, running

from ytrain import BLACK, SWAP, WHITE, YtrainError
from ytrain.play import limits, server, store
from ytrain.play.store import Store


def test_nothing_is_written_until_a_game_is_made(tmp_path, url, visit):
    reader = visit(url)
    reader.send("lobby")
    reader.expect("offers")
    assert reader.refused("join", game="none", token=reader.token) == "no_game"

    assert list(tmp_path.iterdir()) == []


def test_a_finished_game_and_its_rematch_request_outlive_the_server(tmp_path, visit):
    with running(tmp_path / "games") as url:
        black, white = visit(url), visit(url)
        game = black.create("mudcrack:20", control={"minutes": 3, "increment": 2})
        white.join(game)
        play(black, white, 0, SWAP, 4, 5)
        black.send("resign")
        black.send("rematch")
        before = black.state()

    with running(tmp_path / "games") as url:
        back = visit(url, white.token)
        assert back.join(game) == WHITE
        assert back.latest["joined"] == white.latest["joined"]
        assert back.state() == before | {"present": [False, True]}


def test_after_a_crash_time_used_stays_used_and_the_restart_is_free(tmp_path, visit, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(store, "time", SimpleNamespace(monotonic=lambda: now[0], time=time.time))
    (tmp_path / "live").mkdir()
    with running(tmp_path / "live" / "games") as url:
        black, white = visit(url), visit(url)
        game = black.create(control={"minutes": 1, "increment": 0})
        white.join(game)
        play(black, white, 0, 4)
        log = tmp_path / "live" / "games-wal"
        size, now[0] = log.stat().st_size, 20
        patience = time.monotonic() + 30
        while log.stat().st_size < size + 4096:  # a page: the server has noted the time
            assert time.monotonic() < patience
            time.sleep(0.05)
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")  # as `kill -9` would leave it

    def start_slowly(app):
        now[0] += 30  # The database is open, but no player can reach the server yet.
        return server.make_server(app)

    now[0] = 5000
    monkeypatch.setattr("online_clients.make_server", start_slowly)
    with running(tmp_path / "crashed" / "games") as url:
        back = visit(url, black.token)
        back.join(game)
        assert back.state()["clock"] == {"left": [40, 60], "running": BLACK}

        now[0] += store.RESTART_GRACE + 3
        back.send("move", ply=2, move=1)
        assert back.state()["clock"] == {"left": [37, 60], "running": WHITE}


def test_a_flag_falls_while_nobody_is_connected(url, visit, monkeypatch):
    now = [time.monotonic()]
    monkeypatch.setattr(store, "time", SimpleNamespace(monotonic=lambda: now[0], time=time.time))
    black, white = visit(url), visit(url)
    game = black.create(control={"minutes": 1, "increment": 0})
    white.join(game)
    play(black, white, 0, 4)
    black.socket.close()
    white.socket.close()
    now[0] += 61

    back = visit(url, black.token)
    back.join(game)

    assert back.state()["outcome"] == {"winner": WHITE, "by": "time"}


def test_a_move_that_cannot_be_stored_is_refused_and_can_be_repeated(table, monkeypatch):
    black, white, _ = table
    with monkeypatch.context() as broken:
        broken.setattr(store, "_SAVE", "INSERT INTO nowhere VALUES (?, ?, ?, ?, ?, ?)")
        assert black.refused("move", ply=0, move=0) == "storage"

    assert white.state()["moves"] == []
    assert play(black, white, 0)["moves"] == [0]


def test_a_folder_that_cannot_be_made_refuses_games(tmp_path, visit):
    (tmp_path / "file").touch()
    with running(tmp_path / "file" / "games") as url:
        owner = visit(url)

        assert owner.refused("create", token=owner.token, board="bent:3") == "storage"


def test_old_games_expire_and_others_stay(url, visit, table, monkeypatch):
    monkeypatch.setattr(limits, "KEEP_WAITING", 0.001)
    monkeypatch.setattr(server, "_EXPIRY_INTERVAL", 1)
    owner = visit(url)
    game = owner.create()

    assert "expired" in owner.expect("closed")["message"]
    assert owner.refused("join", game=game, token=owner.token) == "no_game"
    assert play(*table[:2], 0)["moves"] == [0]


def test_only_the_newest_finished_games_are_kept(url, visit, monkeypatch):
    monkeypatch.setattr(limits, "FINISHED_GAMES", 1)
    monkeypatch.setattr(server, "_EXPIRY_INTERVAL", 1)
    owners = visit(url), visit(url)
    for owner in owners:
        game = owner.create()
        visit(url).join(game)
        owner.send("resign")
        owner.state()

    owners[0].expect("closed")
    assert owners[1].join(game) == BLACK


def write_text(path):
    path.write_text("These are my notes, not a database. " * 40)


def write_other_database(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE recipes (name)")


def write_newer_version(path):
    with contextlib.closing(Store(path).open()) as database:
        database.execute(f"PRAGMA user_version = {store.VERSION + 1}")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (write_text, "not a database"),
        (write_other_database, "another program's"),
        (write_newer_version, "a newer ytrain"),
    ],
)
def test_a_file_that_is_not_ours_to_use_is_refused_and_left_alone(tmp_path, write, cause):
    path = tmp_path / "games"
    write(path)
    before = path.read_bytes()

    with pytest.raises(YtrainError, match=cause):
        Store(path)
    assert path.read_bytes() == before


def test_two_servers_cannot_share_a_file(tmp_path):
    Store(tmp_path / "games").open().close()

    with contextlib.closing(Store(tmp_path / "games")), pytest.raises(YtrainError, match="another"):
        Store(tmp_path / "games")


def test_a_full_server_makes_room_from_long_abandoned_games_alone(url, visit, table, monkeypatch):
    monkeypatch.setattr("ytrain.play.limits.OPEN_GAMES", 2)
    black, white, newcomer = visit(url), visit(url), visit(url)
    white.join(abandoned := black.create())
    for player in (black, white):
        player.send("lobby")
        player.expect("offers")
    asked = {"token": newcomer.token, "board": "triangle:4"}
    assert newcomer.refused("create", **asked) == "full"

    later = time.time() + 2 * 86400
    monkeypatch.setattr("time.time", lambda: later)

    assert newcomer.create()
    assert black.refused("join", token=black.token, game=abandoned) == "no_game"
    assert black.refused("create", **asked) == "full"
    assert play(*table[:2], 0)["moves"] == [0]


def test_a_look_reports_a_game_and_takes_no_seat(url, visit):
    owner, stranger = visit(url), visit(url)
    game = owner.create()

    def look(token, game):
        stranger.send("look", token=token, game=game)
        return stranger.expect("seen", game=game)["found"]

    assert look(stranger.token, game)["joined"]["colour"] is None
    assert look(owner.token, game)["joined"]["colour"] == BLACK
    assert look(owner.token, game)["state"] | {"type": "state"} == owner.state()
    assert (owner.state()["names"], owner.state()["watchers"]) == (["Ann", None], 0)
    assert look(owner.token, "none") is None


def test_rejoining_without_a_name_keeps_the_name(url, visit, table):
    again = visit(url, table[1].token)

    again.send("join", token=again.token, game=table[2])

    assert again.expect("state")["names"] == ["Ann", "Bob"]


def test_a_game_is_aborted_when_the_flag_falls_on_someone_who_never_moved(url, visit):
    black, white = visit(url), visit(url)
    white.join(black.create(pie=False, control={"minutes": 0.001, "increment": 0}))

    black.send("move", ply=0, move=0)

    assert white.expect("state", outcome={"winner": None, "by": "abort"})["moves"] == [0]


def test_a_game_is_aborted_by_agreement_and_a_move_or_a_refusal_ends_the_offer(table):
    black, white, _ = table
    for answer in (lambda: white.send("decline"), lambda: black.send("move", ply=0, move=0)):
        black.send("abort")
        assert white.expect("state", abort=0)["outcome"] is None
        answer()
        white.expect("state", abort=None)

    white.send("abort")
    black.expect("state", abort=1)
    black.send("abort")

    assert white.expect("state", outcome={"winner": None, "by": "abort"})
    assert white.refused("move", ply=1, move=1) == "game_over"
