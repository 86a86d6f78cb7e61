"""Slips, second games, outages and unanswered requests, against a client of the protocol."""

import json
import re
from urllib.parse import urlsplit

import pytest
from browsers import click_cell, freeze, open_tab, reload, stones, wait_for_start
from online.pages import all_read, button, invite, offers
from playwright.sync_api import expect
from waiting import wait_for


@pytest.fixture
def sit_down(page_url, visit):
    """Starts a game in which the page is Black, and returns White's client."""

    def sit_down(page, name="Bob"):
        client = visit(page_url)
        client.join(invite(page).partition("game=")[2], name)
        all_read([page], "Black to move")
        return client

    return sit_down


@pytest.fixture
def ann(arrive, page_url):
    return arrive(f"{page_url}?board=triangle:4&clock=30|0", "Ann")


def open_game(page, client):
    """Plays two stones, which starts Black's clock."""
    click_cell(page, 4)
    # A routed socket passes messages on only during calls to Playwright, so one is made each time.
    wait_for(lambda: stones(page) and client.state()["moves"] == [4])
    client.send("move", ply=1, move=0)
    expect(page.locator("#counter")).to_have_text("Move 2")


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def kept_games(page):
    tab(page, "My games")
    return page.get_by_role("list", name="My games").get_by_role("listitem")


def come_back(page, url):
    """Opens the page afresh, outside any online game."""
    page.goto(url)
    return wait_for_start(page)


def answer(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name).click()


def test_a_double_click_on_accept_rematch_reaches_no_button_of_the_new_game(ann, sit_down):
    bob = sit_down(ann)
    bob.send("resign")
    bob.send("rematch")
    button(ann, "Accept rematch").hover()
    box = button(ann, "Accept rematch").bounding_box()
    x, y = box["x"] + 20, box["y"] + box["height"] - 2  # where Resign will be
    freeze(ann)

    ann.mouse.click(x, y)
    expect(ann.locator("#name-white")).to_have_text("Ann (you)")
    assert ann.evaluate("at => document.elementFromPoint(...at).tagName", [x, y]) != "BUTTON"
    ann.mouse.click(x, y)
    expect(ann.get_by_role("dialog")).to_have_count(0)

    ann.mouse.move(0, 0)
    resign = button(ann, "Resign").bounding_box()
    assert 0 < x - resign["x"] < resign["width"] and 0 < y - resign["y"] < resign["height"]
    expect(ann.get_by_role("status")).to_have_text("Black to move")


def test_resigning_needs_a_yes_and_a_second_enter_is_none(ann, sit_down):
    bob = sit_down(ann)
    button(ann, "Resign").press("Enter")
    expect(ann.get_by_role("dialog")).to_contain_text("Resign this game?")
    ann.keyboard.press("Enter")
    open_game(ann, bob)

    button(ann, "Resign").click()
    answer(ann, "Yes, resign")

    assert bob.expect("state", outcome={"winner": 1, "by": "resignation"})["moves"] == [4, 0]


def test_how_to_play_warns_of_the_clock_and_leads_back_to_the_game(ann, sit_down):
    bob = sit_down(ann)
    open_game(ann, bob)

    ann.get_by_role("link", name="How to play").click()
    expect(ann.get_by_role("dialog")).to_contain_text("so does its clock")
    with ann.context.expect_page() as opened:
        answer(ann, "Open in a new tab")
    assert bob.state()["present"] == [True, True]

    opened.value.wait_for_load_state()
    opened.value.get_by_role("link", name="Go to the board").click()
    expect(opened.value.locator("#name-black")).to_have_text("Ann (you)")


def test_a_second_online_game_leaves_the_first_in_my_games(ann, sit_down, page_url):
    bob = sit_down(ann)
    open_game(ann, bob)
    come_back(ann, page_url)
    tab(ann, "Online")
    sit_down(ann, "Eve")
    expect(kept_games(ann)).to_contain_text(["Ann against Eve", "Ann against Bob"])

    first = kept_games(ann).filter(has_text="Bob")
    expect(first.get_by_role("button", name="Review")).to_be_disabled()
    first.get_by_role("button", name="Resume").click()
    answer(ann, "Leave")
    expect(ann.locator("#name-white")).to_have_text("Bob")
    click_cell(ann, 5)
    bob.expect("state", moves=[4, 0, 5])
    bob.send("resign")

    expect(kept_games(ann).filter(has_text="Bob")).to_contain_text("Black wins by resignation")


def test_reviewing_an_online_game_leaves_the_next_games_terms_alone(arrive, page_url, visit):
    ann, bob = arrive(f"{page_url}?board=hex:5&clock=10|5&skill=7"), visit(page_url)
    bob.create(listed=True)
    offers(ann).click()
    bob.expect("state", present=[True, True])
    bob.send("move", ply=0, move=4)
    bob.send("resign")
    button(ann, "Review").click()
    assert stones(ann) == {4: "black"}

    ann.get_by_role("button", name="New game").click()

    expect(ann.get_by_role("button", name=re.compile("^Cell"))).to_have_count(25)
    expect(ann.locator("#name-white")).to_have_text("Ginny (Very strong)")
    expect(ann.get_by_role("timer")).to_have_text(["10:00", "10:00"])


def test_the_clocks_stand_still_while_the_server_cannot_be_reached(arrive, page_url, sit_down):
    ann, sockets = arrive(f"{page_url}?board=triangle:4&clock=30|0"), []

    def connect_once(socket):
        if not sockets:
            sockets.append(socket)
            socket.connect_to_server()

    ann.route_web_socket(re.compile(urlsplit(page_url).netloc), connect_once)
    reload(ann)
    freeze(ann)
    tab(ann, "Online")
    open_game(ann, sit_down(ann))
    dial = ann.get_by_role("timer", name="Black")
    ann.clock.run_for(2500)
    expect(dial).to_have_text("29:57")

    sockets[0].close()
    all_read([ann], "Reconnecting")
    ann.clock.run_for(60_000)

    expect(dial).to_have_text("29:57")


def test_a_rematch_request_is_answered_aloud_and_ends_when_its_maker_leaves(ann, sit_down):
    bob, notice = sit_down(ann), ann.locator("#notice")
    bob.send("resign")
    bob.send("rematch")
    expect(notice).to_contain_text("would like a rematch")
    bob.send("decline")
    expect(notice).to_contain_text("Bob no longer asks for a rematch")

    bob.state()
    button(ann, "Rematch").click()
    bob.expect("state", rematch=0)
    expect(notice).to_be_empty()
    bob.send("decline")
    expect(notice).to_contain_text("Bob declined the rematch")

    button(ann, "Rematch").click()
    bob.expect("state", rematch=0)
    button(ann, "Leave").click()
    assert bob.expect("state", present=[False, True])["rematch"] is None
    expect(notice).to_be_empty()


def test_a_game_is_aborted_by_agreement_and_kept_with_no_winner(ann, sit_down):
    bob = sit_down(ann)
    open_game(ann, bob)
    button(ann, "Offer to abort").click()
    bob.expect("state", abort=0)
    bob.send("decline")
    expect(ann.locator("#notice")).to_contain_text("Bob would rather play on")

    bob.send("abort")
    expect(ann.locator("#notice")).to_contain_text("offers to abort")
    button(ann, "Agree to abort").click()

    all_read([ann], "The game was aborted")
    bob.expect("state", outcome={"winner": None, "by": "abort"})
    expect(ann.locator(".seat.winner")).to_have_count(0)
    expect(kept_games(ann)).to_contain_text(["Aborted · 2 moves"])

    freeze(ann)
    for name in ("Review", re.compile("Open|Resume")):
        kept_games(ann).get_by_role("button", name=name).click()
        ann.clock.fast_forward(3_600_000)
    expect(kept_games(ann)).to_contain_text(["Aborted · 2 moves"])
    assert "wins" not in ann.get_by_role("status").inner_text()


def test_a_second_tab_knows_your_own_offer(ann, page_url):
    second = open_tab(ann.context, page_url)
    tab(second, "Online")

    button(ann, "Offer a game").click()

    expect(offers(second)).to_contain_text(["Your own offer"])


def test_a_game_that_ended_while_the_player_was_away_has_its_result(ann, sit_down, page_url):
    bob = sit_down(ann)
    open_game(ann, bob)
    come_back(ann, page_url)

    bob.send("resign")
    bob.state()

    expect(kept_games(ann)).to_contain_text(["Black wins by resignation · 2 moves"])
    assert bob.state()["present"] == [False, True]


def test_a_rematch_that_is_accepted_after_its_proposer_has_gone_is_kept(ann, sit_down, page_url):
    def relay(socket):
        """The page is closed before it hears that the server has its request."""
        server = socket.connect_to_server()
        server.on_message(lambda text: json.loads(text).get("rematch") == 0 or socket.send(text))

    ann.route_web_socket(re.compile(urlsplit(page_url).netloc), relay)
    reload(ann)
    tab(ann, "Online")
    ann.get_by_label("Your name").fill("Ann")
    bob = sit_down(ann)
    bob.send("resign")
    button(ann, "Rematch").click()
    # As in `open_game`, the call to Playwright lets the routed socket pass messages on.
    wait_for(lambda: ann.title() and bob.state()["rematch"] == 0)
    come_back(ann, page_url)

    bob.send("rematch")
    bob.join(bob.expect("state", rematch=None)["sequel"])

    expect(kept_games(ann)).to_contain_text(["Bob against Ann", "Ann against Bob"])
    kept_games(ann).get_by_role("button", name="Resume").click()
    expect(ann.locator("#name-white")).to_have_text("Ann (you)")


def test_a_host_who_opens_the_link_at_another_address_takes_no_seat(ann, visit, page_url):
    link = invite(ann)

    elsewhere = open_tab(ann.context, link.replace("127.0.0.1", "localhost"))

    expect(elsewhere.get_by_text("Ann invites you to play White")).to_be_visible()
    button(elsewhere, "Not now").click()
    assert visit(page_url).join(link.partition("game=")[2]) == 1


def test_rejoining_a_game_keeps_the_name_of_its_seat(ann, sit_down, page_url):
    bob, link = sit_down(ann), ann.url
    tab(come_back(ann, page_url), "Online")
    ann.get_by_label("Your name").fill("Zed")
    invite(ann)

    come_back(ann, link)

    expect(ann.locator("#name-black")).to_have_text("Ann (you)")
    assert bob.state()["names"] == ["Ann", "Bob"]


def test_a_move_that_the_network_lost_is_sent_again_or_said_not_to_be_played(ann, sit_down):
    bob = sit_down(ann)
    # The next message is lost with the connection, and the page stays off line while `down` is set.
    drop = """() => {
      const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function () {
        if (!window.down) WebSocket.prototype.send = send;
        this.close();
      };
    }"""

    ann.evaluate(drop)
    open_game(ann, bob)

    ann.evaluate(f"window.down = true; ({drop})()")
    click_cell(ann, 5)
    bob.send("resign")
    bob.state()
    ann.evaluate("window.down = false")
    expect(ann.locator("#notice")).to_contain_text("was not played")
    assert stones(ann) == {4: "black", 0: "white"}


def test_a_double_click_on_play_a_friend_makes_one_game(ann):
    expect(button(ann, "Play a friend")).to_be_enabled()
    count_requests = """button => {
      const [types, { send }] = [[], WebSocket.prototype];
      WebSocket.prototype.send = function (text) {
        types.push(JSON.parse(text).type);
        send.call(this, text);
      };
      button.click();
      button.click();
      return types;
    }"""

    assert button(ann, "Play a friend").evaluate(count_requests) == ["create"]
    expect(kept_games(ann)).to_contain_text(["Waiting for a friend"])
