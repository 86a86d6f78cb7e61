"""One visit to every part of the page, by each means of input alone, served and static."""

import json

import pytest
from browsers import cell_centre, click_cell, phone
from playwright.sync_api import expect
from typescript import WEB

from ytrain import make_board


class Mouse:
    def __init__(self, page):
        self.page = page

    def press(self, control):
        control.click()

    def play(self, cell, name):
        click_cell(self.page, cell)


class Finger(Mouse):
    """Between taps the pointer goes elsewhere, or a fast computer's would be double taps."""

    def press(self, control):
        self.page.mouse.move(0, 0)
        control.tap()

    def play(self, cell, name):
        self.page.evaluate("scrollTo(0, 0)")
        self.page.mouse.move(0, 0)
        self.page.touchscreen.tap(*cell_centre(self.page, cell))
        if self.page.get_by_role("button", name="zoom out").is_visible():
            self.page.touchscreen.tap(*cell_centre(self.page, cell))


class Keys(Mouse):
    # Tab reaches one member of a group, and the arrows the others.
    NEXT_KEY = """control => {
      const at = document.activeElement, group = control.closest("[role=tablist], .choices");
      if (at === control) return null;
      if (group?.contains(at)) return "ArrowRight";
      const past = control.compareDocumentPosition(at) & Node.DOCUMENT_POSITION_FOLLOWING;
      return past ? "Shift+Tab" : "Tab";
    }"""

    def reach(self, control):
        expect(control).to_be_enabled()
        element = control.element_handle()
        for _ in range(60):
            if not (key := element.evaluate(self.NEXT_KEY)):
                return
            self.page.keyboard.press(key)
        pytest.fail(f"the keyboard does not reach {control}")

    def press(self, control):
        self.reach(control)
        self.page.keyboard.press("Space")

    def play(self, cell, name):
        self.reach(self.page.get_by_role("application"))
        for key in ("ArrowUp", *name, "Enter"):  # an arrow ends any name that was being typed
            self.page.keyboard.press(key)


HANDS = {
    "mouse": (Mouse, {}),
    "upright phone": (Finger, phone(390, 844)),
    "phone on its side": (Finger, phone(844, 390)),
    "keys": (Keys, {}),
}
VISITS = [
    ("mouse", "static_site"),
    ("upright phone", "site"),
    ("phone on its side", "static_site"),
    ("keys", "site"),
]


@pytest.mark.parametrize(("means", "host"), VISITS)
def test_a_game_is_played_reviewed_analysed_and_kept_and_a_puzzle_tried(
    visit, request, means, host
):
    kind, options = HANDS[means]
    url = request.getfixturevalue(host)
    visitor = visit("board=triangle:4&white=human&pie=false", url=url, **options)
    page, hand = visitor.page, kind(visitor.page)

    def press(*names, role="button", within=page):
        for name in names:
            hand.press(within.get_by_role(role, name=name, exact=True))

    def play(names, board="triangle:4"):
        for name in names.split():
            hand.play(make_board(board).cell_names.index(name), name)

    press("Rotate board", "Flip board")
    press("Coordinates", "Confirm moves", role="checkbox")
    play("a1")
    press("Confirm move")
    press("Confirm moves", role="checkbox")
    play("b1 a2 c1 a3 b3 a4")
    expect(visitor.status).to_have_text("Black wins")

    press("Learn", role="tab")
    press("Review game")
    expect(page.locator("#review-white td").first).to_contain_text("%")
    press("Next mistake", "Best line")
    expect(page.locator("#board .foreseen").first).to_be_visible()
    press("Retry")
    play("b2")
    expect(page.locator("#verdict")).to_contain_text("Your try is")
    tried = visitor.position().moves
    press("Play on from here")
    play("d1")

    press("Analysis board", "Set up", "Clear")
    press("White stone", role="radio")
    play("b2")
    press("Analyse")
    hand.press(page.get_by_role("group", name="Top moves").get_by_role("button").first)
    assert sorted(visitor.stones().values()) == ["black", "white"]

    puzzle = json.loads((WEB / "public" / "puzzles.json").read_text())["puzzles"][0]
    press("Puzzles", "Answer")
    play(puzzle["solution"], puzzle["board"])
    expect(page.locator("#board .stone")).to_have_count(len(puzzle["black"] + puzzle["white"]) + 2)
    expect(page.locator("#puzzle-text")).to_contain_text("That is the winning move")

    press("My games", role="tab")
    expect(visitor.games).to_contain_text(["Analysis", "Played on", "Black wins"])
    press("Resume", within=visitor.games)
    assert visitor.position().moves == (*tried, 3)
    press("Delete", within=visitor.games.filter(has_text="Analysis"))
    press("Delete", within=page.get_by_role("dialog"))
    expect(visitor.games).to_have_count(2)
