"""How this project calls Numba."""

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
    """Of every ytrain module that this file imports, directly or not."""
    sources, seen = [Path(file).read_bytes()], set[bytes]()
    for source in sources:
        new = sorted(set(_IMPORT.findall(source)) - seen)
        seen.update(new)
        sources += [_source(module.decode()) for module in new]
    return zlib.crc32(b"".join(sources[1:]))


def _jit(function: Function, **options: Any) -> Function:
    # Numba's cache watches only a function's own file, though its machine code holds the functions
    # and constants of others. It files that code by name, so the name is made to cover them.
    function.__qualname__ += f"_{_imports_checksum(function.__code__.co_filename):08x}"
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # Numba found no writable folder for its cache
        return numba.njit(**_OPTIONS, **options)(function)


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code between runs."""
    return _jit(function)


def compiled_in_place(function: Function) -> Function:
    """As `compiled`, for an inner loop that allocates nothing.

    Numba otherwise counts references to every array argument with atomic operations, which can
    cost more than a short loop does.
    """
    return _jit(function, _nrt=False)


def inlined(function: Function) -> Function:
    """As `compiled_in_place`, for one so short that passing its arrays would cost the most."""
    return _jit(function, _nrt=False, forceinline=True)
