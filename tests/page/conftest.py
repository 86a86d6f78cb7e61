import re
from urllib.parse import parse_qs, urlsplit

import pytest
from browsers import browser, click_cell, open_page, require_page, site, static_host, stones  # noqa: F401
from commands import ytrain
from playwright.sync_api import expect
from tiny import tiny_model

from ytrain.boards import make_board
from ytrain.records import read_record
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
        self.games = page.get_by_role("list", name="My games").get_by_role("listitem")

    def go(self, parameters):
        """Follows a link to this page, which does not load it again."""
        self.page.evaluate("hash => { location.hash = hash; }", parameters)
        self.page.wait_for_function("() => !location.hash")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def switch(self, name):
        return self.page.get_by_role("checkbox", name=name)

    def answer(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name).click()

    def open_file(self, content):
        file = {"name": "game.sgf", "mimeType": "text/plain", "buffer": content}
        self.page.get_by_label("Record file").set_input_files(file)

    def paste(self, text):
        self.tab("Share")
        field = self.page.get_by_role("textbox", name="link to open")
        field.fill(text)
        field.press("Enter")

    def download(self, button):
        with self.page.expect_download() as download:
            button.click()
        assert download.value.suggested_filename.endswith(".sgf")
        return read_record(download.value.path())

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


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A folder with the static site in a/b."""
    require_page()
    folder = tmp_path_factory.mktemp("static")
    tiny_model().save(folder / "tiny.safetensors")
    export = ytrain("export", "model=tiny.safetensors", "format=site", "out=a/b", cwd=folder)
    assert export.returncode == 0, export.stderr
    return folder


@pytest.fixture(scope="session")
def static_site(exported):
    with static_host(exported) as url:
        yield f"{url}a/b/"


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
