"""The package as users get it: an sdist, its wheel, and an install outside the checkout.

Nothing is downloaded: the install borrows this environment's libraries and compiled code, and the
build its npm packages.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import httpx
import pytest
from online_clients import Client, open_socket, play_process
from typescript import require

ROOT = Path(__file__).parents[2]
NODE_MODULES = ROOT / "play/web/node_modules"
FOLDERS = ("ytrain", "conf", "eval", "export", "play", "selfplay")
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


def installed_name(path):
    name = path.as_posix()
    return name if name.startswith("ytrain/") else f"ytrain/{name}"


def found(root, *patterns):
    """The matching files of the package's folders, apart from the page's source."""
    for folder in FOLDERS:
        for parent, folders, names in os.walk(root / folder):
            folders[:] = set(folders) - {"web"}
            paths = (Path(parent, name).relative_to(root) for name in names)
            yield from (path for path in paths if any(map(path.match, patterns)))


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def source(tmp_path):
    """An unpacked sdist of the files that git knows, or would add."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, tmp_path / "clone" / name)
    script = "from setuptools.build_meta import build_sdist; build_sdist('..')"
    run(sys.executable, "-c", script, cwd=tmp_path / "clone")
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "sdist", filter="data")
    return next((tmp_path / "sdist").iterdir())


def build_wheel(source, **variables):
    offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir"]
    run(*PIP, "wheel", *offline, "-w", source.parent, source, env=os.environ | variables)
    return next(source.parent.glob("*.whl"))


def install(wheel, folder):
    """The path of the `ytrain` command in a new environment."""
    venv.create(folder, symlinks=True)
    run(*PIP, "--python", folder / "bin/python", "install", "--no-deps", "--no-index", wheel)
    # Python runs no .pth file in a folder added this way, so the editable install stays out.
    (libraries,) = folder.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    # Numba would otherwise compile everything again. It ignores what does not match the source.
    for path in found(ROOT, "*.nbi", "*.nbc"):
        (libraries / installed_name(path)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, libraries / installed_name(path))
    return folder / "bin/ytrain"


def test_the_wheel_trains_rates_exports_and_serves_beside_a_users_own_files(source, tmp_path):
    require(NODE_MODULES.is_dir(), "`npm ci` in play/web")
    (source / "play/web/node_modules").symlink_to(NODE_MODULES)
    os.utime(source / "play/web/package-lock.json", (0, 0))  # so those packages count as current
    wheel = build_wheel(source, YTRAIN_REQUIRE_PAGE="1")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert all(name.startswith("ytrain") and "/web/" not in name for name in names)
    needed = found(tmp_path / "clone", "*.py", "*.cu*", "*.yaml", "*.safetensors")
    assert set(map(installed_name, needed)) - set(names) == set()
    command, work = install(wheel, tmp_path / "env"), tmp_path / "work"
    work.mkdir()
    for name in FOLDERS:
        (work / f"{name}.py").write_text(f"raise SystemExit('my own {name}.py was imported')")

    def ytrain(*arguments):
        return json.loads(run(command, *arguments, "json=true", cwd=work))

    ytrain("train", "preset=smoke", "cluster=local", "steps=10", "run=mine")
    assert '"loss"' in (work / "mine/metrics.jsonl").read_text()
    ytrain("ladder", "run=mine", "players=[ginny:4]", "board=bent:4", "pairs=2", "out=ladder")
    assert list((work / "ladder").glob("*.html"))
    ytrain("export", "model=mine", "format=site", "out=site")
    with play_process("model=mine", "database=games", command=command, cwd=work) as (_, url):
        for path in (work / "site").rglob("[!.]*.*"):
            served = httpx.get(url + path.relative_to(work / "site").as_posix(), trust_env=False)
            assert served.status_code == 200
            assert served.content == path.read_bytes() or path.name == "index.html"
        with open_socket(url) as socket:
            assert Client(socket).create()
    assert list((work / "site").rglob("*.wasm"))


def test_without_npm_the_rest_installs_and_play_says_what_to_do(source, tmp_path):
    wheel = build_wheel(source, PATH=str(Path(sys.executable).parent), YTRAIN_REQUIRE_PAGE="")
    command = install(wheel, tmp_path / "env")

    run(command, "board", "board=bent:4", "out=board.svg", cwd=tmp_path)
    play = subprocess.run([command, "play", "port=0"], capture_output=True, text=True, timeout=60)

    assert (tmp_path / "board.svg").is_file()
    assert play.returncode == 1
    assert play.stderr.count("\n") == 1
    assert "install Node.js" in play.stderr
