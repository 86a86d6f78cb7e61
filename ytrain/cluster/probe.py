"""This module finds out what software a node has.

It is sent to each node with its code, and imports nothing of ytrain's at the top, so that it also
runs where ytrain is missing or different.
"""

import hashlib
import importlib.util
import os
import platform
import traceback
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

# No worker runs the code in these folders, so it may differ between the nodes.
_UNUSED_FOLDERS = {"play", "export", "__pycache__"}
_CODE = (".py", ".cu", ".cuh")


def software(libraries: Sequence[str]) -> dict[str, str | None]:
    """Return a digest of ytrain's code, and the version of Python and of each of these libraries.

    Whatever is not installed has the value None.
    """
    found = {"code": _code_digest(), "Python": ".".join(platform.python_version_tuple()[:2])}
    return found | {name: _version(name) for name in ("ytrain", *libraries)}


def examine(libraries: Sequence[str], plugins: bytes) -> dict[str, Any]:
    """Return this node's `software`, with the cause and traceback of any failure to load code."""
    report: dict[str, Any] = {"software": software(libraries), "error": None, "traceback": ""}
    try:
        importlib.import_module("ytrain.compiled")  # This loads Numba, which every worker needs.
        importlib.import_module("ytrain.plugins").unpack_plugins(plugins)
    except Exception as error:
        report |= {"error": str(error) or repr(error), "traceback": traceback.format_exc()}
    return report


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _code_digest() -> str | None:
    spec = importlib.util.find_spec("ytrain")
    if not (spec and spec.origin):
        return None
    root, digest = Path(spec.origin).parent, hashlib.sha256()
    for parent, folders, names in os.walk(root, followlinks=True):
        folders[:] = sorted(name for name in {*folders} - _UNUSED_FOLDERS if name.isidentifier())
        for path in sorted(Path(parent, name) for name in names if not name.startswith(".")):
            if path.suffix in _CODE:
                digest.update(bytes(path.relative_to(root)) + b"\0" + path.read_bytes())
    return digest.hexdigest()[:12]
