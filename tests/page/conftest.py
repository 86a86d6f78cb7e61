import re
from urllib.parse import parse_qs, urlsplit

import pytest
from browsers import (  # noqa: F401
    browser,
    click_cell,
    open_page,
    open_tab,
    reload,
    require_page,
    site,
    static_host,
    stones,
)
from commands import ytrain
from playwright.sync_api import expect
from tiny import tiny_model

from ytrain.boards import make_board
from ytrain.records import read_record
from ytrain.rules import Position

# Most of a page's cost is in loading Ginny, whom two humans can do without.
_NO_GINNY = "window.Worker = class { postMessage() {} };"

# This stand-in for Ginny's worker loads at once, plays the last empty cell, and thinks every game
# even. A test changes its answers by defining `think`, which is given the worker's job.
_SCRIPTED_GINNY = """
window.Worker = class extends EventTarget {
  constructor() {
    super();
    queueMicrotask(() => this.addEventListener("message", (event) => this.onmessage(event)));
  }
  postMessage({ type, job }) {
    const reply = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
    if (type !== "abort") queueMicrotask(() => reply(job ? this.answer(job) : { type: "ready" }));
  }
  answer(job) {
    const { id, openings, position: { stones }, simulations: visits } = job;
    if (openings) return { type: "rates", id, rates: openings.map(() => 0.5) };
    const usual = { move: stones.lastIndexOf(2), winRate: 0.5, proven: job.seat === "live" };
    const { move, winRate, proven, line = [move] } = { ...usual, ...window.think?.(job) };
    const shares = Float32Array.from(stones, (_, cell) => cell === move);
    const rest = { shares, visits, second: null, candidates: [{ line, winRate, visits }] };
    return { type: "thought", id, thought: { move, winRate, proven, ...rest } };
  }
};
"""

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

    def reload(self):
        reload(self.page)

    def second_tab(self):
        """Opens the page in another tab of the same browser."""
        return Visitor(open_tab(self.page.context, self.page.url))

    def start_again(self):
        """Starts a new game, and agrees to leave the present one if the page asks."""
        self.button("New game").click()
        if self.page.get_by_role("dialog").count():
            self.answer("Start a new game")

    def lesson(self, name):
        self.tab("Learn")
        self.button(name).click()

    def stop_time(self):
        """Stops the time in all of this browser's tabs, until `wait` moves it on."""
        self.page.clock.install(time=0)
        self.page.clock.pause_at(3600)

    def wait(self, seconds):
        self.page.clock.fast_forward(1000 * seconds)

    def listed(self, *texts):
        """Checks that My games has one row for each text, in this order."""
        self.tab("My games")
        expect(self.games).to_have_text([re.compile(re.escape(text)) for text in texts])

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
    """Opens the page with these parameters. `ginny` is True, False or "scripted"."""

    def visit_one(parameters="", *, ginny=True, url=None, script="", **options):
        workers = {True: "", False: _NO_GINNY, "scripted": _SCRIPTED_GINNY}
        script = workers[ginny] + _HOLDABLE_GINNY * bool(ginny) + script
        visitor = Visitor(open_page(f"{url or site}?{parameters}", script, **options))
        if ginny:
            visitor.wait_for_ginny()
        return visitor

    return visit_one
