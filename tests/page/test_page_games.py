"""Whole games against Ginny, and what may happen while it thinks."""

import json
import re
import struct

import numpy as np
import pytest
from browsers import static_host
from playwright.sync_api import expect

from ytrain.rules import BLACK, EMPTY, SWAP, WHITE, winning_group

COLOURS = {BLACK: "black", WHITE: "white"}


def record_traffic(page):
    traffic = []
    page.context.on("request", lambda request: traffic.append(request.url))
    page.on("websocket", lambda socket: traffic.append(socket.url))
    return traffic


def assert_shows_a_finished_game(visitor):
    end = visitor.position()
    drawn = {cell: COLOURS[stone] for cell, stone in enumerate(end.stones) if stone != EMPTY}

    expect(visitor.status).to_have_text(f"{COLOURS[end.winner].title()} wins")
    assert visitor.stones() == drawn
    assert visitor.marked("last") == [end.moves[-1]]
    assert visitor.marked("winning") == winning_group(
        end.board, end.stones == end.winner, end.winner
    )


def test_a_person_plays_a_whole_game_on_each_family_and_no_request_leaves(visit):
    visitor, rng = visit(), np.random.default_rng(0)
    traffic = record_traffic(visitor.page)

    for board in ["bent:4", "triangle:5", "hex:4", "mudcrack:16"]:
        visitor.go(f"board={board}&skill=2")
        while (position := visitor.position()).winner is None:
            visitor.play(position.board.cell_names[rng.choice(position.legal)])
            expect(visitor.status).to_have_text(re.compile("Black to move|wins"))
            assert len(visitor.position().moves) > len(position.moves)
        assert_shows_a_finished_game(visitor)

    assert traffic == []


def test_ginny_plays_itself_from_the_address_and_never_loses_on_a_short_clock(visit):
    visitor = visit("board=bent:9&black=ai&white=ai&skill=1&clock=10|0")
    visitor.wait_for_the_end()

    assert visitor.position().board.name == "bent:9"
    assert_shows_a_finished_game(visitor)
    visitor.page.evaluate("hold()")
    visitor.button("Undo").click()
    expect(visitor.status).to_have_text("Black to move: Ginny is thinking")

    visitor.go("board=triangle:9&black=ai&white=ai&skill=10&clock=0.03|0")
    visitor.page.evaluate("release()")
    visitor.wait_for_the_end()
    assert_shows_a_finished_game(visitor)


def test_ginny_takes_a_first_stone_that_wins(visit):
    visitor = visit("board=triangle:2&skill=10")  # any two of its three cells win
    visitor.play("a1")

    expect(visitor.status).to_have_text("Black to move: White took the stone")
    assert (visitor.stones(), visitor.marked("pi")) == ({0: "white"}, [0])

    visitor.play("b1")
    expect(visitor.status).to_have_text("White wins")
    visitor.button("Undo").click()
    assert visitor.position().moves == (0, SWAP)
    visitor.button("Undo").click()
    assert visitor.stones() == {}


def test_input_is_answered_while_ginny_thinks(visit):
    visitor = visit("board=bent:24&skill=10")
    visitor.page.evaluate("hold()")
    visitor.play(100)
    expect(visitor.status).to_have_text("White to move: Ginny is thinking")

    visitor.play(200)  # not our turn
    assert visitor.stones() == {100: "black"}
    visitor.button("Undo").click()
    expect(visitor.status).to_contain_text("Black to move")
    assert visitor.stones() == {}
    assert visitor.page.evaluate("held.length") == 0, "the search was meant to be still running"


@pytest.mark.parametrize("interruption", ["New game", "Undo", "Hex", "Human"])
def test_a_stale_answer_never_lands(visit, interruption):
    visitor = visit("board=triangle:7&skill=1&pie=false&clock=60|0", ginny="scripted")
    page = visitor.page
    page.evaluate("hold()")
    visitor.play("a1")
    page.wait_for_function("() => held.length > 0")

    if interruption == "Human":
        visitor.seat("White", "Human").check()
    elif interruption == "Hex":
        page.get_by_role("radio", name="Hex").click()
    else:
        visitor.button(interruption).click()
    if interruption in ("New game", "Hex"):
        visitor.answer("Start a new game")
    page.evaluate("release()")  # under a clock, Ginny's move is made as soon as it arrives

    assert visitor.stones() == ({0: "black"} if interruption == "Human" else {})
    visitor.play("b2")
    visitor.wait_for_move(2)


def test_a_reload_keeps_the_game_and_ginny_goes_on(visit):
    visitor = visit("board=mudcrack:40&white_skill=2&pie=false", ginny="scripted")
    visitor.page.evaluate("hold()")
    visitor.play(7)
    board = visitor.position().board.name

    visitor.reload()

    visitor.wait_for_move(2)
    assert (visitor.position().board.name, visitor.position().moves[0]) == (board, 7)
    expect(visitor.page.get_by_text("Ginny (Novice)")).to_be_visible()


def test_loading_shows_progress_and_a_failure_says_why(visit, site):
    visitor = visit(ginny=False)
    expect(visitor.page.get_by_role("progressbar", name="Loading Ginny")).to_be_visible()
    visitor = visit("black=ai&white=human&skill=1")
    page = visitor.page
    visitor.wait_for_move(1)
    visitor.play(0 if visitor.position().moves != (0,) else 1)

    page.context.route("**/model.onnx", lambda route: route.fulfill(status=404))
    visitor.reload()
    expect(page.get_by_text("Ginny cannot play:")).to_contain_text("model.onnx answered 404")

    page.context.unroute("**/model.onnx")
    moves = len(visitor.position().moves)
    visitor.button("Try again").click()
    visitor.wait_for_ginny()
    expect(visitor.status).to_have_text("White to move")
    assert len(visitor.position().moves) >= max(3, moves)


def test_the_static_export_plays_under_any_path(visit, static_site, exported):
    visitor = visit("board=hex:4&black=ai&white=ai&skill=2", url=static_site)
    visitor.wait_for_the_end()
    traffic = record_traffic(visitor.page)
    visitor.reload()
    visitor.wait_for_ginny()
    assert_shows_a_finished_game(visitor)
    visitor.tab("Online")
    expect(visitor.page.get_by_text("Online play needs the server")).to_be_visible()
    visitor.page.get_by_role("link", name="How to play").click()
    expect(visitor.page.locator("figure svg").first).to_be_visible()

    assert f"{static_site}model.onnx" in traffic
    assert [request for request in traffic if not request.startswith(static_site)] == []

    unserved = visitor.page.context.new_page()
    unserved.goto((exported / "a" / "b" / "index.html").as_uri())
    expect(unserved.get_by_text("must come from a web server")).to_be_visible()


def test_the_page_can_be_installed_and_plays_with_its_host_gone(visit, exported):
    with static_host(exported) as host:
        visitor = visit("board=hex:4&skill=1", url=f"{host}a/b/", service_workers="allow")
        page = visitor.page
        page.wait_for_function("() => navigator.serviceWorker.controller")
        manifest = page.context.new_cdp_session(page).send("Page.getAppManifest")
    described = json.loads(manifest["data"])
    assert (manifest["errors"], described["display"]) == ([], "standalone")
    for icon in described["icons"]:
        size = struct.unpack(">II", (exported / "a" / "b" / icon["src"]).read_bytes()[16:24])
        assert icon["sizes"] == "{}x{}".format(*size)
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")

    page.goto(f"{host}a/b/?board=hex:3&skill=1&pie=false")
    visitor.wait_for_ginny()
    visitor.play("a1")

    visitor.wait_for_move(2)
    visitor.lesson("Puzzles")
    expect(page.locator("#puzzle-text")).to_contain_text("to play and win")
    page.get_by_role("link", name="How to play").click()
    expect(page.locator("figure svg").first).to_be_visible()
