"""Run the page's TypeScript under Node, to compare it with Python."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

WEB = Path(__file__).parents[1] / "play" / "web"

_RUNNER = """
import { json } from "node:stream/consumers";
import { runnerImport } from "vite";

const { module } = await runnerImport(process.argv[1], {
  resolve: { alias: { "@": `${process.cwd()}/src` } },
});
const result = await module.default(await json(process.stdin));
console.log(JSON.stringify(result, (_, value) => (ArrayBuffer.isView(value) ? [...value] : value)));
"""


def require(present, what):
    """A missing tool skips the test on a developer's machine, but must not pass unseen in CI."""
    if not present:
        needed = os.environ.get("CI") or os.environ.get("YTRAIN_REQUIRE_PAGE")
        (pytest.fail if needed else pytest.skip)(f"this test needs {what}")


def run_typescript(source, data=None):
    """What the default export of `source` returns for `data`. "@/" is the page's src/."""
    require(shutil.which("node") and (WEB / "node_modules").is_dir(), "`npm ci` in play/web")
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.ts")
        module.write_text(source)
        command = ["node", "--input-type=module", "--eval", _RUNNER, str(module)]
        result = subprocess.run(
            command, input=json.dumps(data), capture_output=True, text=True, cwd=WEB, timeout=300
        )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
