"""This module holds the registries that plug-ins extend, and loads the plug-ins' code.

Only `load_plugins` imports a plug-in. A name that is read from a model or a game record never
causes an import.
"""

import importlib
import importlib.metadata
import importlib.util
import io
import marshal
import os
import re
import site
import sys
import traceback
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Generic, TypeVar

from ytrain.errors import Diverged, YtrainError, first_line
from ytrain.system.files import user_path

Entry = TypeVar("Entry")

ENTRY_POINTS = "ytrain.plugins"

# This holds what plug-ins have registered, as (kind, name) -> (entry, name of its module).
_ADDED: dict[tuple[str, str], tuple[Any, str]] = {}
# For each plug-in's folder, this holds the modules that were imported from there, by name.
_SIBLINGS: dict[Path, dict[str, ModuleType]] = {}


def require_plain_name(what: str, name: object) -> None:
    """Refuse a name that could not be part of an option's key.

    `what` describes the named thing in the error, as in "a loss".
    """
    if not (isinstance(name, str) and re.fullmatch("[a-z][a-z0-9_]{0,39}", name)):
        raise YtrainError(
            f"{what} needs a name of lower-case letters, digits and _, not {name!r:.60}"
        )


class Registry(Generic[Entry]):
    """A registry maps names to the built-in and plug-in entries of one kind, such as losses."""

    def __init__(self, kind: str, built_in: dict[str, Entry]) -> None:
        self.kind, self.built_in = kind, built_in

    def add(self, name: str, entry: Entry, code: Any) -> None:
        """Register `entry` under `name`. `code` is the user's function or class that it came from.

        Only the module that first registered a name may register it again, as it does when a
        notebook's cell is run twice.
        """
        require_plain_name(f"a {self.kind}", name)
        _, module = _ADDED.get((self.kind, name), (None, code.__module__))
        if name in self.built_in or module != code.__module__:
            raise YtrainError(f"there is already a {self.kind} named {name!r}")
        _ADDED[self.kind, name] = entry, module

    def __iter__(self) -> Iterator[str]:
        """Yield the built-in names in their own order, and then the plug-ins' alphabetically."""
        yield from self.built_in
        yield from sorted(name for kind, name in _ADDED if kind == self.kind)

    def __contains__(self, name: str) -> bool:
        return name in self.built_in or (self.kind, name) in _ADDED

    def __getitem__(self, name: str) -> Entry:
        if name not in self:
            raise YtrainError(
                f"there is no {self.kind} {name!r:.60}, only {', '.join(self)};"
                " load the file that registers it with plugins=[FILE.py]"
            )
        return self.built_in[name] if name in self.built_in else _ADDED[self.kind, name][0]


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Turn any exception from the block, which runs a user's code, into a one-line `YtrainError`.

    The message says that `what` failed. Unless the exception was already a `YtrainError`, it also
    gives the last file and line of the traceback that are not a library's.
    """
    try:
        yield
    except YtrainError as error:
        kind = Diverged if isinstance(error, Diverged) else YtrainError
        raise kind(f"{what} failed: {error}") from error
    except Exception as error:
        raise YtrainError(f"{what} failed{describe_error(error)}") from error


def describe_error(error: Exception) -> str:
    """Return text to follow the word "failed", with the error and its place in the user's code."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if _is_user_file(frame.filename)]
    where = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
    return f"{where}: {type(error).__name__}: {first_line(error)}"


def _is_user_file(file: str) -> bool:
    """Say whether a source file is the user's own, and not Python's, ytrain's or a package's."""
    libraries = (*site.getsitepackages(), site.getusersitepackages(), os.path.dirname(os.__file__))
    folders = (*libraries, os.path.dirname(__file__))
    return not (file.startswith("<") or any(Path(file).is_relative_to(f) for f in folders))


def load_plugins(plugins: str | Path | Iterable[str | Path] = ()) -> None:
    """Import the installed plug-ins, and then the given files or modules.

    An installed plug-in is an entry point in the group `ytrain.plugins`. Each plug-in's code runs
    only once, however often it is loaded.

    Args:
        plugins: The path of a Python file or the name of a module, or a list of those.

    Raises:
        YtrainError: If a plug-in cannot be found, or its code fails.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("example_plugin.py").write_text("print('loaded')")
        >>> ytrain.load_plugins(["example_plugin.py"])
        loaded
        >>> ytrain.load_plugins(["example_plugin.py"])
    """
    for point in importlib.metadata.entry_points(group=ENTRY_POINTS):
        with users_code(f"the installed plug-in {point.name}"):
            point.load()
    for name in map(str, [plugins] if isinstance(plugins, str | Path) else plugins):
        if not is_module(name):
            _import_file(name)
        else:
            with users_code(f"the plug-in {name}"):
                importlib.import_module(name)


def is_module(name: str) -> bool:
    """Say whether `name` is written as a module's dotted name, rather than as a file's path."""
    return all(map(str.isidentifier, name.split("."))) and not name.lower().endswith(".py")


def is_loaded(name: str) -> bool:
    """Say whether the plug-in with this file's path or module's name has been imported."""
    return (name if is_module(name) else _module_name(user_path(name).resolve())) in sys.modules


def _module_name(path: Path) -> str:
    """Name a plug-in's module after its path, so that a user's numba.py shadows nothing."""
    return f"ytrain_plugin_{zlib.crc32(bytes(path)):08x}"


@contextmanager
def _importing_beside(folder: Path) -> Iterator[None]:
    """Let the block import the files in a plug-in's folder, unless a library has the same name.

    Afterwards their modules leave `sys.modules`. Plug-ins in different folders can then each have a
    file of the same name, and cloudpickle sends those modules to Ray's workers by value.
    """
    before, siblings = set(sys.modules), _SIBLINGS.setdefault(folder, {})
    sys.modules.update({name: siblings[name] for name in siblings.keys() - before})
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(str(folder))]
        for name in sys.modules.keys() - before:
            top = folder / name.partition(".")[0]
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or str(top)
            is_beside = top.with_suffix(".py") == Path(file) or (
                top.is_dir() and Path(file).is_relative_to(top)
            )
            if is_beside and _is_user_file(file):
                siblings[name] = sys.modules.pop(name)


def _import_file(name: str) -> None:
    path = user_path(name).resolve()
    module = _module_name(path)
    spec = importlib.util.spec_from_file_location(module, path)
    if not (spec and spec.loader and path.is_file()):
        raise YtrainError(f"there is no Python file {name}, which plugins= names")
    siblings = _SIBLINGS.setdefault(path.parent, {})
    if path.stem in siblings:  # Another plug-in has imported this file, which must not run twice.
        sys.modules.setdefault(module, siblings[path.stem])
    if module not in sys.modules:
        sys.modules[module] = importlib.util.module_from_spec(spec)
        try:
            with users_code(f"the plug-in {name}"), _importing_beside(path.parent):
                spec.loader.exec_module(sys.modules[module])
        except YtrainError:
            del sys.modules[module]
            raise
        # Another plug-in may import this file by its name, unless a library has that name.
        if path.stem.isidentifier() and path.stem not in sys.modules:
            found = importlib.util.find_spec(path.stem)
            if found is None or found.origin == str(path):
                siblings[path.stem] = sys.modules[module]


def pack_plugins() -> bytes:
    """Serialise everything that plug-ins have registered, for `unpack_plugins` in another process.

    The user's own modules are pickled by value, so the other process does not need their files.
    """
    import cloudpickle

    for _, name in _ADDED.values():
        # Both the top-level package and the module itself are checked, because a namespace package
        # has no file to show whether it is the user's.
        for module in map(sys.modules.get, (name.partition(".")[0], name)):
            if module and _is_user_file(getattr(module, "__file__", None) or "<none>"):
                cloudpickle.register_pickle_by_value(module)

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            # cloudpickle would drop the name of the code's file, which errors on a worker need.
            if isinstance(value, CodeType):
                return marshal.loads, (marshal.dumps(value),)
            return super().reducer_override(value)

    with users_code("sending the plug-ins to Ray"):
        Pickler(file := io.BytesIO()).dump(_ADDED)
    return file.getvalue()


def unpack_plugins(packed: bytes) -> None:
    """Register the plug-ins that `pack_plugins` serialised.

    An entry that is already registered is not replaced, so that the code compiled for it is kept.
    """
    import cloudpickle

    with users_code("loading the plug-ins on a Ray worker"):
        _ADDED.update(cloudpickle.loads(packed) | _ADDED)
