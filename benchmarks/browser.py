"""Time Ginny's first move on the play page, in Chromium, as `ytrain play` serves it.

The time runs from when the page asks its Web Worker for a move until the worker answers. It
includes computing the network's input features, searching and passing the messages. It is taken on
one core and then on two. YTRAIN_CHROMIUM names the browser if it is not on PATH.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

from ytrain import load_model, make_board

TARGET_POSITIONS, TARGET_SECONDS, TARGET_GAIN = 4096, 15, 1.6
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# This script runs in the page, and times the first search from its request to the worker's answer.
STOPWATCH = """
window.firstThought = new Promise((resolve, reject) => {
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (order) {
    const start = performance.now();
    this.addEventListener("message", ({ data }) => {
      if (data.type === "failure") reject(new Error(data.reason));
      if (data.type === "thought" && data.id === order.job?.id) {
        resolve([data.thought.simulations, (performance.now() - start) / 1000]);
      }
    });
    post.call(this, order);
  };
});
"""


@contextlib.contextmanager
def serving(model: str) -> Iterator[str]:
    """Run `ytrain play` with this model, and yield its URL."""
    with tempfile.TemporaryDirectory() as folder:
        options = [
            f"model={model}",
            f"database={folder}/games",
            "port=0",
            "open=false",
            "json=true",
        ]
        command = [sys.executable, "-m", "ytrain", "play", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                yield json.loads(server.stdout.readline() or sys.exit(1))["url"]
            finally:
                server.terminate()


def time_move(browser: Browser, url: str, board: str, skill: int, cores: int) -> tuple[int, float]:
    """Return the positions searched and seconds taken for Black's second move, in a new page."""
    # On a first visit, the service worker would copy the site's files during the search.
    with browser.new_context(service_workers="block") as context:
        page = context.new_page()
        page.add_init_script(STOPWATCH)
        page.add_init_script(
            f"Object.defineProperty(navigator, 'hardwareConcurrency', {{ value: {cores} }})"
        )
        page.goto(f"{url}?board={board}&moves=5,8&black=ai&white=human&skill={skill}")
        positions, seconds = page.evaluate("window.firstThought")
    print(
        f"{board} ({make_board(board).num_cells} points), skill {skill}, cores {cores}:"
        f" {positions:,} positions in {seconds:.2f} s, {positions / seconds:.0f} a second"
    )
    return positions, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="ginny")
    model = parser.parse_args().model
    path = os.environ.get("YTRAIN_CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), "")
    if not path:
        sys.exit("this benchmark needs Chromium, on PATH or in YTRAIN_CHROMIUM")
    with serving(model) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)
        print(f"{load_model(model)} in Chromium {browser.version}")
        _, alone = time_move(browser, url, "bent:9", 10, cores=1)
        positions, seconds = time_move(browser, url, "bent:9", 10, cores=2)
        for cores in (1, 2):
            time_move(browser, url, "bent:24", 8, cores)
    gain = alone / seconds
    met = positions == TARGET_POSITIONS and seconds <= TARGET_SECONDS and gain >= TARGET_GAIN
    print(f"Two cores are {gain:.2f} times as fast as one")
    print(
        f"{TARGET_POSITIONS:,} positions within {TARGET_SECONDS} s, {TARGET_GAIN} times as fast:"
        f" {'met' if met else 'MISSED'}"
    )
    sys.exit(not met)


if __name__ == "__main__":
    main()
