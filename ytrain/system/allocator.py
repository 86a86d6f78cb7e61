"""This module tunes glibc's memory allocator for programs that run JAX."""

import ctypes
import platform

# These are glibc's numbers for the parameters of `mallopt`.
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX, _ARENA_MAX = -1, -2, -4, -8


def reuse_large_blocks() -> None:
    """Make glibc reuse large freed blocks, instead of mapping and faulting in new pages for each.

    XLA allocates its scratch memory at every call, so it would otherwise pay that cost each time.
    Call this before any threads are started.
    """
    if platform.libc_ver()[0] == "glibc":
        settings = {_MMAP_MAX: 0, _ARENA_MAX: 1, _TRIM_THRESHOLD: 1 << 30, _TOP_PAD: 64 << 20}
        for parameter, value in settings.items():
            ctypes.CDLL(None).mallopt(parameter, value)
