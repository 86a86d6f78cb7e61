"""How this project calls Numba."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def _jit(function: Function, **options: Any) -> Function:
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # Numba found no writable folder for its cache
        return numba.njit(**_OPTIONS, **options)(function)


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code between runs.

    The cache notices changes to the function's own file only. After editing something that is
    called from another file, delete the `__pycache__` folders.
    """
    return _jit(function)


def compiled_in_place(function: Function) -> Function:
    """As `compiled`, for an inner loop that allocates nothing.

    Numba otherwise counts references to every array argument with atomic operations, which can
    cost more than a short loop does.
    """
    return _jit(function, _nrt=False)
