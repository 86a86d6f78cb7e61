import re
from urllib.parse import parse_qs, urlsplit

import pytest
from browsers import browser, click_cell, open_page, site, stones  # noqa: F401
from playwright.sync_api import expect

from ytrain.boards import make_board
from ytrain.rules import Position

# Most of a page's cost is in loading Ginny, whom two humans can do without.
_NO_GINNY = "window.Worker = class { postMessage() {} };"

# Between hold() and release(), what the worker says is kept from the page.
_HOLDABLE_GINNY = """
window.held = null;
window.hold = () => { held = []; };
window.release = () => { const late = held; held = null; late.forEach((deliver) => deliver()); };
window.Worker = class extends Worker {
  constructor(...given) {
    super(...given);
    this.addEventListener("message", (event) => {
      if (!held) return;
      event.stopImmediatePropagation();
      held.push(() => this.dispatchEvent(new MessageEvent("message", { data: event.data })));
    });
  }
};
"""


class Visitor:
    """A person at the page, who goes by roles and labels."""

    def __init__(self, page):
        self.page = page
        self.status = page.get_by_role("status")
        self.notice = page.locator("#notice")

    def go(self, parameters):
        """Follows a link to this page, which does not load it again."""
        self.page.evaluate("hash => { location.hash = hash; }", parameters)
        self.page.wait_for_function("() => !location.hash")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def seat(self, colour, who):
        return self.page.get_by_role("group", name=colour).get_by_role("radio", name=who)

    def dial(self, colour):
        return self.page.get_by_role("timer", name=colour)

    def play(self, *cells):
        names = self.position().board.cell_names
        for cell in cells:
            click_cell(self.page, names.index(str(cell)))

    def wait_for_move(self, number):
        expect(self.page.locator("#counter")).to_have_text(f"Move {number}")

    def wait_for_ginny(self):
        expect(self.page.locator("#loading")).to_be_hidden()
        expect(self.page.locator("#failure-text")).to_be_empty()

    def wait_for_the_end(self):
        expect(self.status).to_have_text(re.compile("wins"), timeout=180_000)

    def link(self):
        return self.page.get_by_label("Link to this position").input_value()

    def position(self):
        """The position on show, replayed by the library's rules."""
        fields = {key: value for key, [value] in parse_qs(urlsplit(self.link()).fragment).items()}
        position = Position.start(make_board(fields["board"]), pie="pie" not in fields)
        for move in filter(None, fields.get("moves", "").split(",")):
            position = position.play(move)
        return position

    def stones(self):
        return stones(self.page)

    def marked(self, mark):
        script = "all => all.map(mark => Number(mark.dataset.cell))"
        return sorted(self.page.locator(f"#board .{mark}").evaluate_all(script))


@pytest.fixture
def visit(open_page, site):  # noqa: F811
    """Opens the page with these parameters, and waits for Ginny unless told to do without."""

    def visit_one(parameters="", *, ginny=True, url=None, script="", **options):
        script = (_HOLDABLE_GINNY if ginny else _NO_GINNY) + script
        visitor = Visitor(open_page(f"{url or site}?{parameters}", script, **options))
        if ginny:
            visitor.wait_for_ginny()
        return visitor

    return visit_one
