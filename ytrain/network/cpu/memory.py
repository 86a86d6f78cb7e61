"""This module allocates arrays that start on a cache line, so that no SIMD load spans two lines."""

import numpy as np

from ytrain.compiled import compiled
from ytrain.simd import LANES


@compiled
def lines(count: int) -> np.ndarray:
    """Return `count` uninitialised floats that start on a cache line."""
    memory = np.empty(count + LANES, np.float32)
    skip = (64 - np.int64(memory.ctypes.data) % 64) // 4
    return memory[skip : skip + count]


def aligned(values: np.ndarray) -> np.ndarray:
    """Return a copy of an array that starts on a cache line."""
    copy: np.ndarray = lines(values.nbytes // 4).view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy
