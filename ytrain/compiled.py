"""These decorators compile functions with Numba, which then run without holding the GIL."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_IMPORT = re.compile(rb"^from (ytrain[\w.]*) import", re.MULTILINE)


@cache
def _source(module: str) -> bytes:
    stem = Path(__file__).parent.parent.joinpath(*module.split("."))
    files = (stem.with_suffix(".py"), stem / "__init__.py")
    return next((file.read_bytes() for file in files if file.is_file()), b"")


@cache
def _imports_checksum(file: str) -> int:
    """Return a checksum of every ytrain module that this file imports, directly or not."""
    sources, seen = [Path(file).read_bytes()], set[bytes]()
    for source in sources:
        new = sorted(set(_IMPORT.findall(source)) - seen)
        seen.update(new)
        sources += [_source(module.decode()) for module in new]
    return zlib.crc32(b"".join(sources[1:]))


def _jit(function: Function, **options: Any) -> Function:
    # Numba invalidates its cache only when a function's own file changes, although the machine code
    # includes functions and constants from other files. The cache is keyed by the function's name,
    # so adding a checksum of those files to the name keeps stale code from being loaded.
    function.__qualname__ += f"_{_imports_checksum(function.__code__.co_filename):08x}"
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # Numba found no writable folder for its cache
        return numba.njit(**_OPTIONS, **options)(function)


def compiled(function: Function) -> Function:
    """Compile a function on its first use, and cache the machine code on disk."""
    return _jit(function)


def compiled_in_place(function: Function) -> Function:
    """Compile a function that allocates nothing, such as an inner loop, without reference counts.

    Numba otherwise counts references to every array argument with atomic operations, which can cost
    more than a short loop does.
    """
    return _jit(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a function as `compiled_in_place` does, and inline it into its callers.

    This suits a function so short that passing its arrays would cost more than its body.
    """
    return _jit(function, _nrt=False, forceinline=True)
