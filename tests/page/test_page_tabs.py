"""Two tabs of one browser share its games, and only one at a time runs each game."""

import pytest
from playwright.sync_api import expect


def test_a_game_finished_in_one_tab_outlives_a_tab_that_began_on_the_same_empty_board(visit):
    first = visit("board=triangle:2&white=human&pie=false", ginny=False)
    second = first.second_tab()
    first.play("a1", "b1", "a2")
    second.listed("Black wins · 3 moves")

    second.play("b1")

    first.listed("Unfinished · 1 move", "Black wins · 3 moves")


@pytest.mark.parametrize("locks", ["", "delete Navigator.prototype.locks;"], ids=["https", "http"])
def test_a_second_tab_runs_no_clock_until_it_takes_the_game_over(visit, locks):
    first = visit("board=hex:5&white=human&pie=false&clock=1|30", ginny=False, script=locks)
    first.stop_time()
    first.play("a1")
    second = first.second_tab()

    for cell in ("b1", "c1", "d1"):
        first.wait(40)
        first.play(cell)

    second.listed("Unfinished · 4 moves")
    expect(second.status).to_have_text("Another tab is running this game")
    second.play("e5")
    second.button("Play here").click()
    expect(first.status).to_have_text("Another tab is running this game")
    second.play("e1")
    first.wait_for_move(5)
    second.reload()
    expect(second.status).to_have_text("White to move")
    expect(second.dial("White")).to_have_text("0:40")


def test_a_deleted_game_does_not_come_back_from_another_tab(visit):
    first = visit("board=hex:5&moves=a1,b1", ginny=False)
    second = first.second_tab()
    second.tab("My games")
    second.button("Delete").click()
    second.answer("Delete")
    first.listed()

    first.reload()

    first.listed()
    assert first.stones() == {}


def test_a_tab_that_opens_in_the_background_runs_no_clock_until_it_is_seen(visit):
    hidden = "Object.defineProperty(document, 'hidden', { value: true, configurable: true });"
    visitor = visit("board=hex:5&moves=a1,b1&clock=1|0", ginny=False, script=hidden)
    visitor.stop_time()
    visitor.wait(100)

    visitor.page.evaluate(
        "delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))"
    )
    visitor.wait(10)

    expect(visitor.dial("Black")).to_have_text("0:50")
