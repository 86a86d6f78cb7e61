"""This script makes the package's build also run npm, to build the web page for playing games.

The rest of the build is configured in pyproject.toml.
"""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py
from setuptools.errors import ExecError

# These folders lie beside ytrain/ in the repository, and install inside it.
BESIDE = ("conf", "eval", "export", "play", "selfplay")
SOURCE = Path("play/web")
PAGE = Path("play/static")


def modified(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0.0


def page_is_current() -> bool:
    """Return whether the page has been built since its sources last changed."""
    built = modified(PAGE / "index.html")
    for folder, folders, names in os.walk(SOURCE):
        folders[:] = [name for name in folders if name != "node_modules"]
        if any(modified(Path(folder, name)) > built for name in names):
            return False
    return built > 0


def build_page() -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise ExecError("npm was not found")
    steps = [["run", "build"]]
    if modified(SOURCE / "node_modules/.package-lock.json") < modified(
        SOURCE / "package-lock.json"
    ):
        steps.insert(0, ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])
    for step in steps:
        if subprocess.run([npm, *step], cwd=SOURCE).returncode:
            raise ExecError(f"`npm {' '.join(step)}` failed in {SOURCE}")


class BuildWithPage(build_py):
    """This build step also builds the play page, and copies it into the package."""

    def run(self) -> None:
        super().run()
        try:
            if not page_is_current():
                build_page()
        except ExecError as error:
            # Training needs no page, so a missing or old Node must not stop an install.
            if os.environ.get("YTRAIN_REQUIRE_PAGE"):
                raise
            self.warn(f"the play page was not built: {error}")
        if not self.editable_mode:
            target = Path(self.build_lib, "ytrain", PAGE)
            shutil.rmtree(target, ignore_errors=True)  # or files of earlier builds would pile up
            if PAGE.is_dir():
                shutil.copytree(PAGE, target)


def packages() -> list[str]:
    """List the packages to install.

    In the repository, ytrain/ has a symbolic link to each folder in `BESIDE`. A source distribution
    lacks those links, so the folders are searched directly.
    """
    folders = {"ytrain": "ytrain"} | {name: f"ytrain.{name}" for name in BESIDE}
    inner = (f"{name}.{found}" for path, name in folders.items() for found in find_packages(path))
    return sorted({*folders.values(), *inner})


setup(packages=packages(), cmdclass={"build_py": BuildWithPage})
