"""Online play as people meet it: each player is a Chromium context with its own storage."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from browsers import click_cell, reload, require_page, stones
from online.pages import all_read, button, invite, offers, play, take_seat
from online_clients import play_process
from playwright.sync_api import expect
from tiny import tiny_model

from ytrain import SWAP, WHITE
from ytrain.records import read_record


def test_friends_play_to_a_win_through_a_swap_a_reload_and_a_crash(arrive, tmp_path):
    require_page()
    tiny_model().save(tmp_path / "tiny.safetensors")
    options = ["model=tiny.safetensors", "database=games"]
    with play_process(*options, cwd=tmp_path) as (_, url):
        ann = arrive(f"{url}?board=triangle:4&clock=30|0", "Ann")
        bob = take_seat(arrive(invite(ann), "Bob"))
        expect(ann.locator("#name-white")).to_have_text("Bob")
        play(ann, bob, 0, 0)
        all_read([ann, bob], "White took the stone")
        play(ann, bob, 4)

        bob.reload()
        expect(bob.locator("#name-white")).to_have_text("Bob (you)")
        assert stones(bob) == {0: "white", 4: "black"}
        play(bob, ann, 1)

    all_read([ann, bob], "Reconnecting")
    expect(button(ann, "Resign")).to_be_disabled()
    with play_process(*options, f"port={urlsplit(url).port}", cwd=tmp_path):
        all_read([ann, bob], "Black to move")
        play(ann, bob, 5, 2, 6, 3)  # White has the whole top row
        all_read([ann, bob], re.compile("^White wins$"))

    with ann.expect_download() as saved:
        button(ann, "Save record").click()
    record = read_record(Path(saved.value.path()))
    assert record.position.moves == (0, SWAP, 4, 1, 5, 2, 6, 3)
    assert (record.black, record.white, record.winner) == ("Ann", "Bob", WHITE)

    button(ann, "Review").click()
    expect(ann.get_by_role("region", name="Review")).to_be_visible()
    ann.locator("#previous").click()
    expect(ann.locator("#counter")).to_have_text("Move 7 of 8")


def test_a_watcher_sees_a_mudcrack_game_its_resignation_and_its_rematch(arrive, page_url):
    ann = arrive(f"{page_url}?board=mudcrack:40", "Ann")
    local = ann.locator("#board .grid").get_attribute("d")
    link = invite(ann)
    drawing = ann.locator("#board .grid").get_attribute("d")
    assert drawing != local
    bob = take_seat(arrive(link, "Bob"))
    expect(ann.locator("#name-white")).to_have_text("Bob")
    eve = arrive(link)
    expect(eve.get_by_text("you are watching")).to_be_visible()
    for page in (ann, bob, eve):
        expect(page.locator("#board .grid")).to_have_attribute("d", drawing)
    for control in ("#undo", "#swap", "#hint", "#heat", "#graph"):
        expect(ann.locator(control)).to_be_disabled()

    click_cell(eve, 9)
    click_cell(bob, 9)
    play(ann, bob, 7, 8)
    button(bob, "Resign").click()
    bob.get_by_role("button", name="Yes, resign").click()
    all_read([ann, bob, eve], "Black wins by resignation")
    assert stones(eve) == {7: "black", 8: "white"}

    button(bob, "Rematch").click()
    button(ann, "Accept rematch").click()
    for page in (ann, bob, eve):
        expect(page.locator("#name-black")).to_contain_text("Bob")
    assert len({page.locator("#board .grid").get_attribute("d") for page in (ann, bob, eve)}) == 1
    assert ann.locator("#board .grid").get_attribute("d") != drawing


def test_an_offer_is_played_on_its_terms_to_a_loss_on_time(arrive, page_url):
    ann, bob = (
        arrive(f"{page_url}?board=hex:5&clock=0.02|0", "Ann &amp; <3"),
        arrive(page_url, "Bob"),
    )
    ann.get_by_label("Your colour").select_option("black")
    button(ann, "Offer a game").click()
    expect(offers(bob)).to_have_text(["Ann &amp; <3Hex 5×5 · 0.02 | 0 · you play White"])
    button(ann, "Withdraw").click()
    expect(offers(bob)).to_have_count(0)

    button(ann, "Offer a game").click()
    offers(bob).click()
    play(ann, bob, 1, 1)
    all_read([ann, bob], "White wins on time")
    assert stones(ann) == stones(bob) == {5: "white"}  # in Hex, the swap transposes
    expect(bob.get_by_role("timer")).to_have_text(["0:00.0", "0:01.2"])

    for page in (ann, bob):
        button(page, "Leave").click()
    button(ann, "Offer a game").click()
    expect(offers(bob)).to_have_count(1)
    ann.close()
    expect(offers(bob)).to_have_count(0)


def test_the_page_connects_only_when_asked_and_explains_refusals(open_page, page_url):
    page, sockets = open_page(f"{page_url}?board=triangle:4&white=human"), []
    page.on("websocket", lambda socket: sockets.append(socket.url))
    reload(page)
    click_cell(page, 4)
    expect(page.locator("#loading")).to_be_hidden()
    assert sockets == []

    page.get_by_role("tab", name="Online").click()
    page.get_by_label("Your name").fill("<img src=x onerror=alert(1)>")
    button(page, "Play a friend").click()
    expect(page.get_by_text("A name must be plain text")).to_be_visible()
    assert sockets == [f"ws{page_url.removeprefix('http')}ws"]

    page.goto(f"{page_url}?game=mistyped")
    expect(page.get_by_text("There is no such game")).to_be_visible()
    invite(page)
    assert stones(page) == {}
    button(page, "Withdraw").click()
    all_read([page], "White to move")
    assert stones(page) == {4: "black"}


def test_a_player_whose_opponent_has_gone_may_leave_and_return(arrive, page_url, visit):
    ann, bob = arrive(f"{page_url}?board=triangle:4"), visit(page_url)
    bob.join(invite(ann).partition("game=")[2])
    all_read([ann], "Black to move")
    click_cell(ann, 4)
    bob.expect("state", moves=[4])
    expect(button(ann, "Leave")).to_be_hidden()

    bob.socket.close()
    expect(ann.get_by_text("Bob is not connected")).to_be_visible()
    button(ann, "Leave").click()
    assert stones(ann) == {}
    button(ann, "Return to your game").click()

    expect(ann.locator("#name-black")).to_have_text("Anonymous (you)")
    assert stones(ann) == {4: "black"}
