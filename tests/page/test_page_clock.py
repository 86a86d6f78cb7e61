"""The clock and undo. The page's time stands still except where a test moves it."""

import pytest
from playwright.sync_api import expect
from typescript import run_typescript


def assert_clocks(visitor, black, white):
    expect(visitor.dial("Black")).to_have_text(black)
    expect(visitor.dial("White")).to_have_text(white)


def start_clock(visitor):
    visitor.page.get_by_role("radio", name="3 | 2").click()
    visitor.answer("Change the clock")


@pytest.fixture
def humans(visit):
    visitor = visit("board=triangle:7&white=human", ginny=False)
    visitor.stop_time()
    visitor.page.get_by_role("radio", name="3 | 2").check()
    return visitor


@pytest.mark.parametrize("reply", ["a1", "b1"], ids=["swap", "stone"])
def test_the_first_stone_and_the_pie_decision_are_free_and_later_moves_earn_time(humans, reply):
    for cell in ("a1", reply):
        humans.wait(500)
        assert_clocks(humans, "3:00", "3:00")
        humans.play(cell)

    humans.wait(10)
    assert_clocks(humans, "2:50", "3:00")
    humans.play("c1")
    humans.wait(30)
    assert_clocks(humans, "2:52", "2:30")


def test_running_out_loses_and_undo_takes_back_only_the_loss(humans):
    humans.play("a1", "b1")
    humans.wait(20)
    humans.play("c1")
    humans.wait(179)
    assert_clocks(humans, "2:42", "0:01.0")

    humans.wait(1)
    expect(humans.status).to_have_text("Black wins on time")
    humans.play("d1")
    assert len(humans.stones()) == 3

    humans.button("Undo").click()
    humans.wait(5)
    expect(humans.status).to_have_text("White to move")
    assert_clocks(humans, "2:42", "2:55")
    humans.listed("Black wins on time · 3 moves")


def test_any_clock_can_be_typed_and_a_reload_keeps_it(humans):
    field = humans.page.get_by_role("textbox", name="Clock")
    field.fill("forever")
    field.press("Enter")
    expect(humans.notice).to_contain_text("a clock is written like 3 | 2")
    field.fill("7+15")
    field.press("Enter")
    expect(field).to_have_value("7 | 15")

    humans.play("a1", "b1", "c1")
    humans.wait(60)
    humans.reload()

    assert_clocks(humans, "7:15", "6:00")


def test_undo_takes_back_ginnys_reply_too_and_restarts_your_clock(visit):
    visitor = visit("board=triangle:7&moves=a1,b1&white=ai&skill=1", ginny="scripted")
    visitor.stop_time()
    start_clock(visitor)
    visitor.wait(10)
    visitor.play("c3")
    visitor.wait_for_move(4)

    visitor.button("Undo").click()
    assert len(visitor.stones()) == 2
    visitor.wait(4)
    assert_clocks(visitor, "2:56", "3:00")

    visitor.page.evaluate("hold()")
    visitor.play("c3")
    visitor.wait(7)
    assert_clocks(visitor, "2:58", "2:53")
    visitor.button("Undo").click()  # while Ginny thinks
    visitor.wait(1)
    assert_clocks(visitor, "2:59", "3:00")


def test_a_move_that_ginny_has_found_but_not_yet_shown_is_dropped_by_a_new_game(visit):
    visitor = visit("board=triangle:7&skill=1&pie=false", ginny="scripted")
    visitor.stop_time()  # so the short pause before Ginny's move never ends
    visitor.page.evaluate("hold()")
    visitor.play("a1")
    while not visitor.page.evaluate("held.length"):
        visitor.page.wait_for_timeout(20)
    visitor.page.evaluate("release()")

    visitor.start_again()
    visitor.wait(5)

    assert visitor.stones() == {}


def test_ginny_spends_a_tenth_of_its_time_plus_the_increment_but_never_all_of_it():
    source = """
    import { thinkingTime } from "@/game/clock";
    export default (cases) => cases.map((each) => thinkingTime(...each));
    """
    ample, short = [[180, 2, 90], [600, 0, 685]], [[1.5, 30, 90], [0.2, 0, 90], [3, 0, 685]]

    times = run_typescript(source, ample + short)

    assert times[:2] == [20, 60]
    assert all(0 <= spent < left / 2 for spent, (left, *_) in zip(times[2:], short, strict=True))


def test_nothing_chosen_after_a_loss_on_time_contradicts_it(visit):
    visitor = visit("board=triangle:7&moves=a1,b1&white=ai", ginny=False)
    page = visitor.page
    visitor.stop_time()
    start_clock(visitor)
    visitor.wait(180)

    visitor.button("Swap players").click()
    page.get_by_role("radio", name="10 | 5").check()

    expect(visitor.status).to_have_text("White wins on time")
    expect(page.locator(".seat.winner")).to_contain_text("Ginny")
    assert_clocks(visitor, "0:00.0", "3:00")
    visitor.button("New game").click()
    expect(page.locator("#name-black")).to_contain_text("Ginny")
    assert_clocks(visitor, "10:00", "10:00")


def test_a_clock_too_short_to_play_on_is_refused_and_harms_no_game(humans):
    humans.play("a1", "b1")
    field = humans.page.get_by_role("textbox", name="Clock")
    field.fill("0.0000001")
    field.press("Enter")
    expect(humans.notice).to_contain_text("from 0.01 to 180 minutes")

    humans.reload()

    assert len(humans.stones()) == 2
    assert_clocks(humans, "3:00", "3:00")
