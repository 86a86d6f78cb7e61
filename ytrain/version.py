"""This module says which version of ytrain is running, and from which commit."""

import re
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path


@cache
def version() -> str:
    """Return the version that was taken from git when ytrain was installed."""
    try:
        return metadata.version("ytrain")
    except metadata.PackageNotFoundError:  # A checkout may be run without being installed.
        return "0+unknown"


@cache
def commit() -> str | None:
    """Return ytrain's commit: its checkout's if it runs from one, or else its version's."""
    built = re.search(r"\+g([0-9a-f]+)", version())
    return folder_commit(Path(__file__).resolve().parent) or (built[1] if built else None)


def folder_commit(folder: Path) -> str | None:
    """Return the current commit of the Git repository that tracks files in `folder`, or None.

    The result is None if the folder lies inside a repository but holds no tracked file, as is usual
    for a virtual environment.
    """
    command = ["git", "-C", str(folder), "ls-files", "--error-unmatch", "."]
    try:
        subprocess.run(command, capture_output=True, check=True)
        return subprocess.check_output(
            [*command[:3], "rev-parse", "HEAD"], stderr=subprocess.DEVNULL, text=True
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
