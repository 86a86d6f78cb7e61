"""A match against Ginny, from a first visit to the rematch."""

import pytest
from playwright.sync_api import expect

from ytrain.rules import SWAP


@pytest.fixture
def winner(visit):
    """A visitor who has just beaten Ginny at the third level."""
    visitor = visit("board=triangle:4&moves=a1,b1,a2,c1,a3,b3&white=ai", ginny="scripted")
    visitor.play("a4")
    expect(visitor.status).to_have_text("Black wins")
    return visitor


def test_a_first_visit_states_the_goal_and_offers_one_way_to_start(visit):
    visitor = visit(ginny="scripted")
    page = visitor.page

    expect(page.get_by_text("join all three sides")).to_be_in_viewport()
    expect(page.locator("aside button:visible:not([role=tab])")).to_have_text(["Play Ginny"])
    page.get_by_label("Ginny’s level").select_option(label="Beginner")
    visitor.button("Play Ginny").click()

    expect(visitor.status).to_have_text("Black to move: place a stone")
    expect(page.locator(".scoreboard .name")).to_have_text(["You", "Ginny (Beginner)"])
    visitor.reload()
    expect(visitor.button("Play Ginny")).to_be_hidden()


def test_the_end_of_a_game_says_who_won_and_offers_a_review_a_rematch_and_other_levels(winner):
    result, names = winner.page.get_by_role("region", name="Result"), winner.page.locator(".name")
    expect(result).to_contain_text("You won")
    winner.button("Review this game").click()
    winner.button("Close review").click()

    for offer, players in [
        ("Level up: Steady", ["Ginny (Steady)", "You"]),
        ("Rematch", ["You", "Ginny (Steady)"]),
        ("Level down: Casual", ["Ginny (Casual)", "You"]),
    ]:
        winner.button(offer).click()
        expect(names).to_have_text(players)
        if players[0] == "You":
            winner.play("a1")
        winner.button("Resign").click()
        winner.answer("Yes, resign")
        expect(result).to_contain_text("You lost")

    resigned = [f"{colour} wins by resignation" for colour in ("Black", "White", "Black")]
    winner.listed(*resigned, "Black wins · 7 moves")


def test_swapping_the_players_and_undoing_does_not_give_a_win_to_ginny(winner):
    winner.page.locator("#swap").click()
    winner.button("Undo").click()

    expect(winner.page.locator("#name-white")).to_contain_text("Ginny")
    expect(winner.status).to_have_text("Black to move")
    winner.listed("Human against Ginny")


def test_the_first_stone_is_taken_with_a_button_and_keeps_its_mark_after_ginnys_reply(visit):
    visitor = visit("board=triangle:5&black=ai&white=human", ginny="scripted")

    visitor.button("Take the stone").click()

    visitor.wait_for_move(3)
    assert visitor.position().moves == (14, SWAP, 13)
    assert (visitor.marked("pi"), visitor.marked("last")) == ([14], [13])
    expect(visitor.button("Take the stone")).to_be_hidden()
    moves = visitor.page.get_by_role("group", name="List of moves").get_by_role("button")
    expect(moves).to_have_text(["1a5", "2swap", "3b4"])
    moves.first.click()
    assert visitor.stones() == {14: "black"}


def test_while_stepped_back_nobody_is_asked_to_move_and_no_key_undoes_a_move(visit):
    visitor = visit("board=triangle:5&moves=a1,b1,c1&white=human", ginny=False)
    visitor.button("Previous move").click()
    prompt = visitor.status.inner_text()

    visitor.page.keyboard.press("Control+z")

    expect(visitor.page.locator("#counter")).to_have_text("Move 2 of 3")
    assert prompt == "Looking back at move 2"
