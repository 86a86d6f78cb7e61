"""Firefox, driven through WebDriver BiDi. Playwright needs commands that its ESR does not have."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import time

from browsers import CELL_CENTRE
from typescript import require
from websockets.sync.client import connect

_PATIENCE_SECONDS = 90
# It starts for no network but loopback.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.dns.forceResolve": "127.0.0.1",
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
_CENTRE_OF = """([selector, text]) => {
  const fits = (each) => each.textContent.trim() === text && !each.matches(":disabled");
  const element = [...document.querySelectorAll(selector)].find(fits);
  element?.scrollIntoView({ block: "nearest" });
  const box = element?.getBoundingClientRect();
  const at = box && [box.x + box.width / 2, box.y + box.height / 2];
  return at && element.contains(document.elementFromPoint(...at)) && at;
}"""


def _until(find, what):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, f"Firefox never had {what}"
        time.sleep(0.05)
    return found


@contextlib.contextmanager
def launch(profile):
    names = ("firefox-esr", "firefox")
    path = os.environ.get("YTRAIN_FIREFOX") or next(filter(None, map(shutil.which, names)), "")
    require(path, "Firefox, on PATH or in YTRAIN_FIREFOX")
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            note = profile / "WebDriverBiDiServer.json"
            text = _until(lambda: note.is_file() and note.read_text(), "a port")
            address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(text))
            with connect(address, proxy=None, max_size=None, ping_interval=None) as socket:
                yield Firefox(socket)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


class Firefox:
    def __init__(self, socket):
        self.errors = []
        self._socket, self._ids = socket, itertools.count()
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(_PATIENCE_SECONDS)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        """A window with storage of its own."""
        owner = self.send("browser.createUserContext")["userContext"]
        context = self.send("browsingContext.create", type="window", userContext=owner)["context"]
        self.send("browsingContext.navigate", context=context, url=url, wait="complete")
        window = Window(self, context)
        _until(lambda: window.text("#unstarted") is None, "a page that had started")
        return window


class Window:
    def __init__(self, firefox, context):
        self.firefox, self.context = firefox, context

    def evaluate(self, function, argument=None):
        expression = f"JSON.stringify(({function})({json.dumps(argument)}) ?? null)"
        target = {"context": self.context}
        answer = self.firefox.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def text(self, selector):
        return self.evaluate(
            "at => (at = document.querySelector(at))?.value ?? at?.textContent", selector
        )

    def wait_for(self, selector, pattern):
        script = "([at, pattern]) => RegExp(pattern).test(document.querySelector(at)?.textContent)"
        try:
            _until(lambda: self.evaluate(script, [selector, pattern]), f"{pattern} in {selector}")
        except AssertionError as error:
            error.add_note(f"The scoreboard read: {' '.join(self.text('.scoreboard').split())}")
            raise

    def press(self, text):
        self._click(_until(lambda: self.evaluate(_CENTRE_OF, ["button", text]), text))

    def click_cell(self, cell):
        self._click(self.evaluate(CELL_CENTRE, int(cell)))

    def _click(self, point):
        moves = [{"type": "pointerMove", "x": int(x), "y": int(y)} for x, y in ((0, 0), point)]
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": moves + presses}
        self.firefox.send("input.performActions", context=self.context, actions=[mouse])
