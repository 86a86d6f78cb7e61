"""Chromium on the play page. Test modules import the fixtures by name."""

import contextlib
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from online_clients import play_process
from playwright.sync_api import expect, sync_playwright
from tiny import tiny_model
from typescript import WEB, require

_OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Optimising ONNX Runtime anew for each page would take longer than the tiny model's searches.
_BASELINE_WASM = "--js-flags=--liftoff-only"
# The shell comes first, as the whole browser spends over a second on each context's window.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")

# The drawing has one subpath for each cell, in order: its outline, or its dot.
CELL_CENTRE = """cell => {
  const path = document.querySelector("#board .dots") ?? document.querySelector("#board .grid");
  const corners = path.getAttribute("d").split("M")[cell + 1].split("L").map(p => p.split(" "));
  const mean = axis => corners.reduce((sum, p) => sum + parseFloat(p[axis]), 0) / corners.length;
  const { x, y } = new DOMPoint(mean(0), mean(1)).matrixTransform(path.getScreenCTM());
  return [x, y];
}"""

_PATIENCE_MS = 90_000  # CI shares two cores between everything


def phone(width, height):
    """Options for a context. Without motion, a zoom is over at once."""
    size = {"width": width, "height": height}
    return {"viewport": size, "has_touch": True, "is_mobile": True, "reduced_motion": "reduce"}


expect.set_options(timeout=_PATIENCE_MS)


def require_page():
    require((WEB.parent / "static" / "index.html").is_file(), "`npm run build` in play/web")


@pytest.fixture(scope="module")
def browser():
    """Closed after each module, as Playwright holds the thread's event loop while it is open."""
    require_page()
    path = os.environ.get("YTRAIN_CHROMIUM") or next(filter(None, map(shutil.which, _BROWSERS)), "")
    require(path, "Chromium, on PATH or in YTRAIN_CHROMIUM")
    with sync_playwright() as playwright:
        flags = [*_OFFLINE_FLAGS, _BASELINE_WASM]
        yield playwright.chromium.launch(executable_path=path, args=flags)


def wait_for_start(page):
    """Wait until the page has read its storage, which it does after the browser's load event."""
    page.locator("#unstarted").wait_for(state="detached")
    return page


def open_tab(context, url):
    page = context.new_page()
    page.goto(url)
    return wait_for_start(page)


def reload(page):
    page.reload()
    wait_for_start(page)


@pytest.fixture
def open_page(browser):
    """Opens an address in a new context, where `script` runs before the page's own.

    An uncaught error or a blocked resource fails the test. The service worker is blocked unless a
    test asks for it, since it copies the whole site.
    """
    contexts, errors = [], []

    def note_policy(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_one(url, script="", **options):
        contexts.append(browser.new_context(**{"service_workers": "block"} | options))
        contexts[-1].set_default_timeout(_PATIENCE_MS)
        contexts[-1].add_init_script(f"if (location.protocol !== 'about:') {{\n{script}\n}}")
        contexts[-1].on("weberror", lambda failure: errors.append(failure.error.stack))
        contexts[-1].on("console", note_policy)
        return open_tab(contexts[-1], url)

    yield open_one
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The address of a server whose Ginny has small, random weights."""
    require_page()
    folder = tmp_path_factory.mktemp("site")
    tiny_model().save(folder / "tiny.safetensors")
    with play_process("model=tiny.safetensors", "database=games.sqlite", cwd=folder) as (_, url):
        yield url


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def static_host(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/"
        finally:
            host.shutdown()


def cell_centre(page, cell):
    return page.evaluate(CELL_CENTRE, int(cell))


def click_cell(page, cell):
    page.mouse.move(0, 0)  # or the page would take a second click there for a double click
    page.mouse.click(*cell_centre(page, cell))


def freeze(page):
    """Timers and animations stand still, so two clicks are a double click on any computer."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})


def stones(page):
    """{cell: "black" or "white"}, as drawn."""
    script = "all => all.map(stone => [Number(stone.dataset.cell), stone.classList[1]])"
    return dict(page.locator("#board .stone").evaluate_all(script))
