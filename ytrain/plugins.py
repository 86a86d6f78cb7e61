"""The registries that users extend, and the loading of the code that extends them.

Only `load_plugins` imports anything. A name in a model or a record never does.
"""

import importlib
import importlib.metadata
import importlib.util
import os
import re
import site
import sys
import traceback
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from ytrain.errors import YtrainError, first_line
from ytrain.system.files import user_path

Entry = TypeVar("Entry")

ENTRY_POINTS = "ytrain.plugins"

# What plug-ins have registered, by kind and name, each with the name of its module.
_ADDED: dict[tuple[str, str], tuple[Any, str]] = {}


def require_plain_name(what: str, name: object) -> None:
    """Refuse a name that could not be part of an option's key. `what` is as in "a loss"."""
    if not (isinstance(name, str) and re.fullmatch("[a-z][a-z0-9_]{0,39}", name)):
        raise YtrainError(
            f"{what} needs a name of lower-case letters, digits and _, not {name!r:.60}"
        )


class Registry(Generic[Entry]):
    def __init__(self, kind: str, built_in: dict[str, Entry]) -> None:
        self.kind, self.built_in = kind, built_in

    def add(self, name: str, entry: Entry, code: Any) -> None:
        """`code` is the user's function or class. Its module may register a name again."""
        require_plain_name(f"a {self.kind}", name)
        _, module = _ADDED.get((self.kind, name), (None, code.__module__))
        if name in self.built_in or module != code.__module__:
            raise YtrainError(f"there is already a {self.kind} named {name!r}")
        _ADDED[self.kind, name] = entry, module

    def __iter__(self) -> Iterator[str]:
        """Built-in names in their own order, and then the others in the alphabet's."""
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
    """Report a failure in one line, with the last place in it that is not a library's."""
    try:
        yield
    except YtrainError as error:
        raise YtrainError(f"{what} failed: {error}") from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if _is_users(frame.filename)]
        where = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise YtrainError(
            f"{what} failed{where}: {type(error).__name__}: {first_line(error)}"
        ) from error


def _is_users(file: str) -> bool:
    libraries = (*site.getsitepackages(), site.getusersitepackages(), os.path.dirname(os.__file__))
    folders = (*libraries, os.path.dirname(__file__))
    return not (file.startswith("<") or any(Path(file).is_relative_to(f) for f in folders))


def load_plugins(plugins: str | Path | Iterable[str | Path] = ()) -> None:
    """Import the installed plug-ins, and these files or modules. Each is run only once."""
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
    return all(map(str.isidentifier, name.split("."))) and not name.lower().endswith(".py")


def _import_file(name: str) -> None:
    path = user_path(name).resolve()
    # A name of its own, so that a user's eval.py or numba.py shadows nothing.
    module = f"ytrain_plugin_{zlib.crc32(bytes(path)):08x}"
    spec = importlib.util.spec_from_file_location(module, path)
    if not (spec and spec.loader and path.is_file()):
        raise YtrainError(f"there is no Python file {name}, which plugins= names")
    if module not in sys.modules:
        sys.modules[module] = importlib.util.module_from_spec(spec)
        try:
            with users_code(f"the plug-in {name}"):
                spec.loader.exec_module(sys.modules[module])
        except YtrainError:
            del sys.modules[module]
            raise


def pack_plugins() -> bytes:
    """All that is registered, for another process. The user's own modules travel whole."""
    import cloudpickle

    for _, name in _ADDED.values():
        # A namespace package has no file of its own, so the module itself is tried too.
        for module in map(sys.modules.get, (name.partition(".")[0], name)):
            if module and _is_users(getattr(module, "__file__", None) or "<none>"):
                cloudpickle.register_pickle_by_value(module)
    with users_code("sending the plug-ins to Ray"):
        return bytes(cloudpickle.dumps(_ADDED))


def unpack_plugins(packed: bytes) -> None:
    """What is already here stays, so that code compiled for it is kept."""
    import cloudpickle

    with users_code("loading the plug-ins on a Ray worker"):
        _ADDED.update(cloudpickle.loads(packed) | _ADDED)
