"""The engine's client and worker in Chromium, from a plain static host."""

import gzip
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath

import onnx
import pytest
from browsers import browser, open_page  # noqa: F401
from tiny import tiny_model
from typescript import WEB, require

from ytrain.export.onnx_file import onnx_bytes

FOLDER = "/some/deep%20folder/"
TYPES = {".html": "text/html", ".js": "text/javascript"}

ENTRY = f"""
export {{ loadEngine }} from "{WEB}/src/engine/client";
export {{ makeBoard }} from "{WEB}/src/boards";
export {{ play, startPosition }} from "{WEB}/src/rules";
"""

BUILD = """
import { build } from "vite";

const [input, output] = [`${process.argv[1]}/entry.ts`, { entryFileNames: "entry.js" }];
const rolldownOptions = { input, output, preserveEntrySignatures: "strict" };
await build({ configFile: false, root: process.argv[1], base: "./", build: { rolldownOptions } });
"""

LOAD = """async (cores) => {
  Object.assign(window, await import(new URL("entry.js", location)));
  const count = { value: cores ?? 1, configurable: true };
  Object.defineProperty(navigator, "hardwareConcurrency", count);
  const progress = [];
  const url = new URL("model.onnx", location).href;
  try {
    window.engine = await loadEngine(url, (...report) => progress.push(report));
  } catch (error) {
    return error.message;
  }
  window.never = new AbortController().signal;
  return progress;
}"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    require((WEB / "node_modules").is_dir(), "`npm ci` in play/web")
    folder = tmp_path_factory.mktemp("engine")
    (folder / "entry.ts").write_text(ENTRY)
    subprocess.run(["node", "--input-type=module", "--eval", BUILD, folder], cwd=WEB, check=True)
    built = {
        str(p.relative_to(folder / "dist")): p.read_bytes() for p in folder.glob("dist/**/*.*")
    }
    model = onnx_bytes(tiny_model())
    return built | {"index.html": b'<link rel="icon" href="data:,">', "model.onnx": model}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, name = self.server, self.path.removeprefix(FOLDER)
        host.requests.append(self.path)
        body = host.files.get(name, b"")
        self.send_response(200 if name in host.files else 404)
        self.send_header("Content-Type", TYPES.get(PurePosixPath(name).suffix, "text/plain"))
        if host.compresses:
            body = gzip.compress(body, 1)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if name == host.cuts_off else body)


@pytest.fixture
def host(files):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = dict(files), []
        server.compresses, server.cuts_off = False, None
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def page(host, open_page):  # noqa: F811
    return open_page(f"http://127.0.0.1:{host.server_port}{FOLDER}index.html")


def named(files, part):
    (name,) = (name for name in files if part in name)
    return name


def test_ginny_loads_from_its_own_folder_with_true_progress_and_then_needs_no_host(host, page):
    host.compresses = True
    size = len(host.files["model.onnx"]) + len(host.files[named(host.files, ".wasm")])

    progress = page.evaluate(LOAD, 2)
    requests = list(host.requests)
    thoughts = page.evaluate("""async () => {
      const position = play(startPosition(makeBoard("bent:9")), 40);
      const thoughts = [
        await engine.think(position, 1, undefined, never),
        await engine.think(position, 3, 1e6, never),
        await engine.think(position, 10, 0, never),
        await engine.analyse(startPosition(makeBoard("hex:5")), 20, 1e6, never),
      ];
      return thoughts.map(({ simulations, shares, move }) =>
        [simulations, shares.length, shares[move] > 0]);
    }""")

    assert progress[-1] == [size, size]
    assert all(loaded <= total and 0.9 < total / size < 1.2 for loaded, total in progress)
    assert thoughts == [[0, 93, True], [32, 93, True], [0, 93, True], [20, 25, True]]
    assert host.requests == requests
    assert set(requests) == {FOLDER + name for name in host.files}


def test_an_abort_ends_a_running_and_a_queued_search_and_the_next_gets_its_own_answer(page):
    page.evaluate(LOAD, 2)

    outcomes = page.evaluate("""async () => {
      const [large, small] = ["bent:24", "hex:6"].map((name) => startPosition(makeBoard(name)));
      const control = new AbortController();
      const first = engine.analyse(large, 0, 0, never);
      const endless = [large, small].map((p) => engine.analyse(p, 1e9, 1e9, control.signal));
      await first;
      control.abort();
      const later = [
        engine.analyse(small, 1, 1e9, control.signal),
        engine.analyse(small, 7, 1e9, never),
        engine.analyse(large, 9, 1e9, never),
      ];
      return (await Promise.allSettled([...endless, ...later])).map(({ reason, value }) =>
        reason?.name ?? [value.simulations, value.shares.length]);
    }""")

    assert outcomes == ["AbortError"] * 3 + [[7, 36], [9, 685]]


def test_more_cores_give_the_same_search_and_so_do_helpers_that_fail_or_fall_silent(host, page):
    search = """async () => {
      const position = play(startPosition(makeBoard("bent:5")), 7);
      const { move, winRate, candidates } = await engine.analyse(position, 250, 1e6, never);
      return [move, winRate.toFixed(4), candidates.map(({ line }) => line)];
    }"""
    helper = named(host.files, "helper-worker")

    page.evaluate(LOAD, 1)
    alone = page.evaluate(search)
    assert FOLDER + helper not in host.requests

    page.evaluate(LOAD, 3)
    assert host.requests.count(FOLDER + helper) == 2
    assert page.evaluate(search) == alone

    # The helper is missing, or never starts, or starts and then never answers.
    starts = b"onmessage = ({ data }) => data.type === 'open' && postMessage({ evaluations: [] });"
    del host.files[helper]
    for script in ({}, {helper: b""}, {helper: starts}):
        host.files |= script
        page.evaluate(f"() => {{ window.found = ({LOAD})(2).then({search}); }}")
        assert page.wait_for_function("() => found").json_value() == alone


def with_metadata(content, **entries):
    model = onnx.load_from_string(content)
    onnx.helper.set_model_props(model, {p.key: p.value for p in model.metadata_props} | entries)
    return model.SerializeToString()


def test_a_failure_to_load_names_its_cause_and_can_be_retried(files, host, page):
    model, runtime = files["model.onnx"], named(files, ".wasm")
    for name, content, cause in [
        (named(files, "/worker"), None, "script could not be loaded"),
        (runtime, None, "onnxruntime could not be downloaded"),
        (runtime, b"<!doctype html>", "onnxruntime could not start"),
        ("model.onnx", None, "model.onnx answered 404"),
        ("model.onnx", b"<!doctype html>", "the model file is damaged"),
        ("model.onnx", model[:-9], "the model file is damaged"),
        ("model.onnx", with_metadata(model, feature_version="99"), "has feature version 99"),
        ("model.onnx", with_metadata(model, feature_sets="magic"), "lacks the feature set magic"),
    ]:
        host.files = files | {runtime: b"", name: content}
        if content is None:
            del host.files[name]
        assert cause in page.evaluate(LOAD)

    host.files, host.cuts_off = files | {runtime: b""}, "model.onnx"
    assert "the model could not be downloaded: the connection failed" in page.evaluate(LOAD)

    host.files, host.cuts_off = files, None
    assert page.evaluate(LOAD)[-1] == [len(model) + len(files[runtime])] * 2
