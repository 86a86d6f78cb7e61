"""These decorators compile functions with Numba, which then run without holding the GIL.

Numba normally optimises each function and generates its machine code, and then does both again
inside each of its callers, at every level of the calls. Here that work is done only for the
function that Python calls, with all its callees linked in. That halves the time to compile.
"""

import gc
import re
import sys
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import binding
from numba import config, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(rb"^from (ytrain[\w.]*) import", re.MULTILINE)


@cache
def cpu_checksum() -> int:
    """Return a number that tells this kind of CPU from others, for naming its compiled code.

    Machines with different CPUs may share a disk, and one may crash on the other's machine code.
    """
    host = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return zlib.crc32(repr((host, config.CPU_NAME, config.CPU_FEATURES)).encode())


@cache
def _source(module: str) -> bytes:
    stem = Path(__file__).parent.parent.joinpath(*module.split("."))
    files = (stem.with_suffix(".py"), stem / "__init__.py")
    return next((file.read_bytes() for file in files if file.is_file()), b"")


@cache
def _checksum(file: str) -> int:
    """Return a checksum of the CPU, this file, and every ytrain module that the file imports."""
    sources, seen = [Path(file).read_bytes()], set[bytes]()
    for source in sources:
        new = sorted(set(_IMPORT.findall(source)) - seen)
        seen.update(new)
        sources += [_source(module.decode()) for module in new]
    return zlib.crc32(b"".join(sources), cpu_checksum())


class _Compiling:
    """This context manager surrounds each compilation, and adds up the time that they take."""

    def __init__(self) -> None:
        self.is_announced = False
        self._lock = threading.RLock()
        # This holds the seconds spent on finished compilations, and when the current one began.
        self._times: tuple[float, float | None] = 0.0, None

    def __enter__(self) -> None:
        self._lock.acquire()
        self._times = self._times[0], time.monotonic()
        # Numba makes millions of objects, and collecting garbage among them is slow.
        self._was_collecting = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_collecting:
            gc.enable()
        self._times = time.monotonic() - self.clock(), None
        self._lock.release()

    def clock(self) -> float:
        spent, since = self._times
        return (since or time.monotonic()) - spent


_COMPILING = _Compiling()


def clock() -> float:
    """Return a time in seconds, as `time.monotonic` does, which stands still while Numba compiles.

    Measure a user's time limit by this clock, so that compiling does not use it up.
    """
    return _COMPILING.clock()


def is_cached(function: Any) -> bool:
    """Say whether a compiled function's machine code is on disk, for some types of arguments."""
    folder = function.stats.cache_path
    return folder is not None and any(Path(folder).glob(f"*.{function.__qualname__}-*.nbi"))


class _UnfinishedLibrary(JITCodeLibrary):
    """This holds a function's LLVM code for its callers, and neither optimises nor emits it."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        """Return the code generator, without the method that would write into the machine code."""
        generator = copy(self._codegen)
        generator.set_env = lambda *_: None
        return generator


class _CalleeCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _UnfinishedLibrary(target.codegen(), "callee"), *others)


class _Callee(CPUDispatcher):
    """This dispatcher compiles a function for callers that are compiled too."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would otherwise compile another copy for each constant that a caller passes.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _Entry(CPUDispatcher):
    """This dispatcher compiles a function for callers in Python. Compiled code calls `callee`."""

    callee: _Callee

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_

    def compile(self, sig: Any) -> Any:
        # In a log or a pipe, a command that fails must print nothing but its error.
        if sys.stderr and sys.stderr.isatty() and not is_cached(self):
            if not _COMPILING.is_announced:
                print("Compiling for this CPU, which is needed only once:", file=sys.stderr)
            print(f"  {self.py_func.__module__}.{self.py_func.__name__}", file=sys.stderr)
            _COMPILING.is_announced = True
        with _COMPILING:
            return super().compile(sig)


def _jit(function: Function, **options: Any) -> Function:
    # Numba invalidates its cache only when a function's own file changes, although the machine code
    # includes functions and constants from other files. The cache's files are named after the
    # function, so adding a checksum to the name keeps stale code from being loaded.
    function.__qualname__ += f"_{_checksum(function.__code__.co_filename):08x}"
    entry = _Entry(function, targetoptions=_OPTIONS | options)
    inner = _OPTIONS | options | {"no_cpython_wrapper": True}
    entry.callee = _Callee(function, targetoptions=inner, pipeline_class=_CalleeCompiler)
    with suppress(RuntimeError):  # Numba may find no writable folder for its cache.
        entry.enable_caching()
    return cast(Function, entry)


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
