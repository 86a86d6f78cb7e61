"""This process's environment variables, standard error and share of the machine."""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ytrain.errors import YtrainError

# A container's quota and period, under cgroup versions 2 and 1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


@contextmanager
def environment(**values: str | None) -> Iterator[None]:
    """Set these variables for the length of the block; None unsets one."""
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
    """The cores that this process may use, under `taskset` or a container's limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def say(message: str) -> None:
    with suppress(OSError):  # a closed terminal must not keep the work from being saved
        print(message, file=sys.stderr, flush=True)


def require_supported_platform() -> None:
    """Signals, process groups and inherited sockets are used as POSIX has them."""
    if sys.platform not in ("linux", "darwin"):
        raise YtrainError(
            f"ytrain runs on Linux and macOS, not {sys.platform}; on Windows, use WSL"
        )
