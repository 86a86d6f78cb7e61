"""This module exports the play page with a model beside it, as files for any static host."""

import json
from pathlib import Path

from ytrain.errors import YtrainError
from ytrain.export.onnx_file import ONNX_MARK, onnx_bytes
from ytrain.features.sets import BUILT_IN_SETS
from ytrain.model import Model
from ytrain.system.files import make_folder, require_replaceable, write_atomic

# The export and play folders are siblings both in a checkout and in an installed package.
_PLAY = Path(__file__).resolve().parents[1] / "play"
PAGE = _PLAY / "static"
INDEX = "index.html"
MODEL = "model.onnx"

# This file lists what an export wrote, which the next export may therefore replace or remove.
_LISTING = ".ytrain-site.json"
_LISTING_VERSION = 1


def page_files() -> dict[str, bytes]:
    """Return the contents of every file of the site but the model, by its relative URL."""
    if not (PAGE / INDEX).is_file():
        source = _PLAY / "web"
        step = (
            f"run `npm ci && npm run build` in {source}"
            if source.is_dir()
            else "install ytrain again with pip's --force-reinstall --no-deps --no-cache-dir"
        )
        raise YtrainError(
            f"the play page is not built: install Node.js 20.19 or newer with npm, then {step}"
        )
    paths = (path for path in PAGE.rglob("*") if path.is_file())
    return {path.relative_to(PAGE).as_posix(): path.read_bytes() for path in paths}


def browser_model(model: Model) -> bytes:
    """Return the model as ONNX, or raise `YtrainError` if a browser cannot compute its features."""
    if others := [name for name in model.architecture.features if name not in BUILT_IN_SETS]:
        raise YtrainError(f"a browser cannot compute the feature set {others[0]}")
    return onnx_bytes(model)


def export_site(model: Model, folder: str | Path) -> Path:
    """Write the site, and return the path of its index.html.

    It replaces an earlier export in `folder`, and refuses to overwrite any other file.
    """
    files = page_files() | {MODEL: browser_model(model)}
    folder = make_folder(folder)
    earlier = _read_listing(folder)
    require_replaceable(folder / MODEL, ONNX_MARK)
    for name in sorted(files.keys() - earlier - {MODEL}):
        path = folder / name
        if path.exists() and not (path.is_file() and path.read_bytes() == files[name]):
            raise YtrainError(
                f"{path} is not from an earlier export: move it, or choose another out="
            )
    # New files are listed before they are written, so an export that stops half way can be
    # repeated. The HTML is written after the files that it loads, and old files are removed last,
    # so such an export also leaves a working site.
    _write_listing(folder, earlier | files.keys())
    for name in sorted(files, key=lambda name: name.endswith(".html")):
        write_atomic(folder / name, files[name])
    for name in earlier - files.keys():
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    _write_listing(folder, set(files))
    return folder / INDEX


def _read_listing(folder: Path) -> set[str]:
    path = folder / _LISTING
    if not path.exists():
        return set()
    try:
        listing = json.loads(path.read_bytes())
        if listing["version"] > _LISTING_VERSION:
            raise YtrainError(f"a newer ytrain exported {folder}: upgrade, or choose another out=")
        return set(map(str, listing["files"]))
    except (ValueError, KeyError, TypeError):
        raise YtrainError(f"{path} is damaged: choose another out=") from None


def _write_listing(folder: Path, names: set[str]) -> None:
    listing = {"version": _LISTING_VERSION, "files": sorted(names)}
    write_atomic(folder / _LISTING, json.dumps(listing, indent=1) + "\n")
