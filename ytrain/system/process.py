"""This module handles the process's environment variables, standard error and usable cores."""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TextIO

from ytrain.errors import YtrainError

# These files hold a container's CPU quota and its period, under cgroup versions 2 and 1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
DEBUG = "YTRAIN_DEBUG"  # the environment variable that `debug=true` sets
_RESULT_STREAMS: list[TextIO] = []


@contextmanager
def environment(**values: str | None) -> Iterator[None]:
    """Set these environment variables until the block ends. A value of None unsets one."""
    before = {name: os.environ.get(name) for name in values}
    set_environment(values)
    try:
        yield
    finally:
        set_environment(before)


def set_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the number of cores that this process may use, under `taskset` or in a container."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # the file is missing, or the quota is "max"
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def say(message: str) -> None:
    """Print a message for the user on standard error."""
    with suppress(OSError):  # a closed terminal must not keep the work from being saved
        print(message, file=sys.stderr, flush=True)


@contextmanager
def only_results_on_stdout() -> Iterator[None]:
    """Redirect ordinary printing, as by plug-ins, to standard error until the block ends."""
    _RESULT_STREAMS.append(result_stream())
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _RESULT_STREAMS.pop()


def result_stream() -> TextIO:
    """Return the real standard output, even within `only_results_on_stdout`."""
    return _RESULT_STREAMS[-1] if _RESULT_STREAMS else sys.stdout


def print_result(text: str) -> None:
    """Print a command's result on standard output."""
    print(text, file=result_stream(), flush=True)


def require_supported_platform() -> None:
    """Refuse all but Linux and macOS, as ytrain needs POSIX signals, process groups and sockets."""
    if sys.platform not in ("linux", "darwin"):
        raise YtrainError(
            f"ytrain runs on Linux and macOS, not {sys.platform}; on Windows, use WSL"
        )
