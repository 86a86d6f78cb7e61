"""The board, the players, the address, the aids and the guide pages."""

import re

import pytest
from playwright.sync_api import expect

from ytrain.boards import make_board
from ytrain.rules import SWAP


def test_the_page_opens_on_93_points_against_ginny_with_the_aids_off(visit):
    visitor = visit(ginny=False)
    visitor.tab("Game")

    expect(visitor.status).to_contain_text("Black to move")  # which also says there is only one
    expect(visitor.page.get_by_role("button", name=re.compile("^Cell"))).to_have_count(93)
    expect(visitor.seat("Black", "Human")).to_be_checked()
    expect(visitor.seat("White", "AI")).to_be_checked()
    expect(visitor.button("Undo")).to_be_disabled()
    expect(visitor.dial("Black")).to_be_hidden()
    visitor.tab("Learn")
    expect(visitor.page.get_by_role("checkbox")).to_have_count(2)
    expect(visitor.page.get_by_role("checkbox", checked=True)).to_have_count(0)


def test_each_size_on_offer_has_the_cells_that_it_promises(visit):
    visitor = visit("pie=true", ginny=False)
    size = visitor.page.get_by_role("combobox", name="Size")

    for family, largest in {"Triangle": 703, "Hex": 1024, "Mudcrack": 1000, "Bent": 685}.items():
        visitor.page.get_by_role("radio", name=family).check()
        options = size.evaluate("size => [...size.options].map(one => [one.value, one.text])")
        size.select_option(options[-1][0])
        assert visitor.position().board.num_cells == largest
    for name, text in options:
        assert text.endswith(f" {make_board(name).num_cells} points")


def test_every_game_of_mudcrack_has_a_fresh_board(visit):
    visitor = visit("board=mudcrack:30&moves=1,2,3", ginny=False)
    boards = [visitor.position().board]

    for start in (visitor.start_again, *[visitor.switch("Pie rule").click] * 2):
        start()
        assert (visitor.position().moves, visitor.position().board.num_cells) == ((), 30)
        boards.append(visitor.position().board)

    assert len({board.digest for board in boards}) == 4


@pytest.mark.parametrize(("board", "cell", "taken"), [("triangle:5", 1, 1), ("hex:5", 1, 5)])
def test_white_takes_the_first_stone_by_clicking_it(visit, board, cell, taken):
    visitor = visit(f"board={board}&white=human", ginny=False)

    visitor.play("b1", "b1")
    assert visitor.position().moves == (cell, SWAP)
    assert (visitor.stones(), visitor.marked("pi")) == ({taken: "white"}, [taken])
    expect(visitor.page.locator("#board")).to_contain_text("π")

    visitor.play("c2", "c2")  # only the first stone can be taken
    assert (len(visitor.position().moves), visitor.marked("pi")) == (3, [taken])

    visitor.switch("Pie rule").click()
    visitor.answer("Start a new game")
    visitor.play("b1", "b1")
    assert visitor.stones() == {cell: "black"}


def test_swap_exchanges_the_players_and_each_keeps_its_skill(visit):
    visitor = visit("board=hex:5&moves=a1,b2&white=ai&white_skill=7", ginny=False)
    page, before = visitor.page, visitor.stones()
    visitor.seat("Black", "AI").click()
    visitor.answer("Let Ginny play")
    page.get_by_role("slider", name="Black skill").fill("10")
    expect(page.get_by_text("Strongest 4,096 positions")).to_be_visible()
    visitor.seat("Black", "Human").check()

    visitor.button("Swap players").click()
    visitor.answer("Swap players")

    expect(visitor.seat("Black", "AI")).to_be_checked()
    expect(visitor.seat("White", "Human")).to_be_checked()
    expect(page.get_by_role("slider", name="Black skill")).to_have_value("7")
    expect(page.get_by_role("slider", name="White skill")).to_have_value("10")
    assert visitor.stones() == before


def test_a_bad_address_is_named_and_harms_no_game(visit):
    visitor = visit("board=HEX:5&moves=A1,b2", ginny=False)
    causes = {
        "board=bent:99": "from 3 to 24",
        "board=<b>x</b>": "unknown board '<b>x</b>'",
        "skill=11": "from 1 to 10",
        "black=robot": "human or ai",
        "clock=soon": "3 | 2",
        "board=hex:5&moves=a1,b1,a1": "move 3 is illegal",
    }

    for parameters, cause in causes.items():
        visitor.go(parameters)
        expect(visitor.notice).to_contain_text(cause)
        assert visitor.stones() == {0: "black", 6: "white"}


def test_a_game_is_played_by_keyboard_or_by_a_screen_reader(visit):
    visitor = visit("board=triangle:7&white=human", ginny=False)
    page = visitor.page
    for _ in range(4):  # past the three links
        page.keyboard.press("Tab")
    expect(page.get_by_role("application")).to_be_focused()

    for key in ("Enter", "ArrowRight", "Space", "a", "7", "Enter"):
        page.keyboard.press(key)
    visitor.button("Cell a1, empty").dispatch_event("click")

    for name in ("c3, black", "d3, white", "a7, black", "a1, white"):
        expect(visitor.button(f"Cell {name}")).to_have_count(1)
    page.keyboard.press("Control+z")
    visitor.wait_for_move(3)
    page.keyboard.press("PageUp")
    assert len(visitor.stones()) == 2


def test_undo_in_a_text_field_spares_the_game_and_sound_can_be_switched_online(visit):
    visitor = visit("board=hex:5&moves=a1,b2", ginny=False)
    page = visitor.page
    visitor.tab("Online")
    name = page.get_by_label("Your name")
    name.press_sequentially("A")
    name.press("Control+z")
    expect(name).to_have_value("")
    assert len(visitor.stones()) == 2

    visitor.button("Play a friend").click()
    expect(visitor.status).to_have_text("Waiting for your friend")
    visitor.tab("Game")
    expect(page.get_by_role("checkbox", name="Pie rule")).to_be_disabled()
    expect(page.get_by_role("checkbox", name="Sound")).to_be_enabled()


def test_the_page_follows_dark_mode_and_the_sides_differ_without_colour(visit):
    page = visit(ginny=False).page

    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    assert brightness("dark") < 50 < 200 < brightness("light")
    dashes = "all => all.map(side => getComputedStyle(side).strokeDasharray)"
    assert len(set(page.locator("#board .pattern").evaluate_all(dashes))) == 3


def test_the_aids_show_the_winning_move_and_step_through_the_game(visit):
    visitor = visit("board=triangle:4&moves=a1,b1,a2,c1,a3,b3")  # only a4 wins at once
    page, a4 = visitor.page, make_board("triangle:4").cell_names.index("a4")

    visitor.button("Hint").click()
    expect(page.get_by_text("Ginny would play a4")).to_be_visible()
    assert visitor.marked("hint") == [a4]
    visitor.tab("Learn")
    page.get_by_role("checkbox", name="Heat map").check()
    assert a4 in visitor.marked("spot")

    visitor.play("a4")
    assert visitor.marked("hint") == visitor.marked("spot") == []
    page.get_by_role("checkbox", name="Win-rate graph").check()
    expect(page.get_by_text("Move 7: Black’s chance is 100%")).to_be_visible()
    page.get_by_role("slider", name="Step through the game").fill("6")
    expect(page.get_by_text("Move 6: Black’s chance is 100%")).to_be_visible()
    visitor.button("Previous move").click()
    assert len(visitor.stones()) == 5
    expect(visitor.status).to_have_text("Looking back at move 5")

    visitor.button("Play on from here").click()
    expect(visitor.status).to_have_text("White to move")


def test_every_figure_of_the_guides_is_drawn_and_the_wins_are_real(visit):
    page = visit(ginny=False).page

    page.get_by_role("link", name="How to play").click()
    for caption in ("Black has won", "The corner gives", "tossing coins", "Black has joined"):
        figure = page.locator("figure", has_text=caption)
        expect(figure.locator(".chain path")).to_have_count(3)
    expect(page.locator("figure:not(:has(svg))")).to_have_count(0)

    page.get_by_role("link", name="How Mudcrack works").click()
    first = page.locator("#cracked .grid").get_attribute("d")
    page.get_by_role("button", name="Crack another").click()
    assert page.locator("#cracked .grid").get_attribute("d") != first
    expect(page.locator("figure:not(:has(svg))")).to_have_count(0)
