"""Make glibc reuse large blocks of memory, instead of mapping and faulting them in afresh."""

import ctypes
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX, _ARENA_MAX = -1, -2, -4, -8


def reuse_large_blocks() -> None:
    """XLA allocates its scratch memory at every call. Call this before threads are started."""
    if platform.libc_ver()[0] == "glibc":
        settings = {_MMAP_MAX: 0, _ARENA_MAX: 1, _TRIM_THRESHOLD: 1 << 30, _TOP_PAD: 64 << 20}
        for parameter, value in settings.items():
            ctypes.CDLL(None).mallopt(parameter, value)
