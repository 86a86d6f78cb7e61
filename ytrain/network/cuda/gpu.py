"""This module allocates GPU memory, and compiles and launches kernels, through CuPy.

The tests can replace these classes with ones that run the kernels on a CPU.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ytrain.errors import first_line
from ytrain.features.sets import is_compact
from ytrain.network.architecture import Architecture
from ytrain.network.cuda.source import SIZES, WIDTH, read_source
from ytrain.network.learner_config import Precision
from ytrain.network.shapes import Load

_MOST_NEIGHBOURS = 24
# The gradient needs this much shared memory on the largest board, with the most neighbours.
_SHARED_BYTES = 200_000


def find_obstacle(architecture: Architecture, precision: Precision, load: Load) -> str | None:
    """Return why the CUDA kernels do not support a run's options, or None if they do.

    The reason is a phrase that follows "cannot compute" in an error message.
    """
    if not (architecture.is_ginny and is_compact(architecture.features)):
        return "a plug-in's design or features on a GPU"
    if architecture.options["width"] != WIDTH:
        return f"on a GPU at a network.width other than {WIDTH}"
    if load.most_cells > SIZES[-1] or load.most_neighbours > _MOST_NEIGHBOURS:
        return f"on a GPU for more than {SIZES[-1]} cells, or {_MOST_NEIGHBOURS} neighbours"
    return f"on a GPU in {precision}" if precision != "auto" else None


def machine_obstacle() -> str | None:
    """Return the reason why this machine cannot run the CUDA kernels, or None if it can."""
    try:
        import cupy

        room = cupy.cuda.Device().attributes["MaxSharedMemoryPerBlockOptin"]
    except Exception as error:  # CuPy's errors share no other base class.
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return "CuPy is not installed (it is in ytrain's cuda extra)"
        return f"CuPy failed with {type(error).__name__}: {first_line(error)}"
    return None if room >= _SHARED_BYTES else "this GPU has less shared memory than an H100"


def address(array: Any) -> int:
    """Return the memory address of a NumPy, JAX or CuPy array."""
    if isinstance(array, np.ndarray):
        return array.ctypes.data
    if hasattr(array, "unsafe_buffer_pointer"):
        return array.unsafe_buffer_pointer()
    return array.data.ptr


class Program:
    """A program is a set of compiled kernels.

    Each program has its own stream, so the programs for all sizes of board can run at once.
    """

    def __init__(self, source: str) -> None:
        import cupy

        code = read_source(__package__, "intrinsics.cuh") + source
        self._module = cupy.RawModule(code=code, options=("--std=c++17",))
        self._module.compile()
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._kernels: dict[str, tuple[Any, int, int]] = {}

    def launch(self, name: str, blocks: int, arguments: Iterable[int]) -> None:
        """Queue a kernel on `blocks` thread blocks, with each argument as a 64-bit integer."""
        kernel, threads, shared_bytes = self._kernel(name)
        numbers = tuple(map(np.uint64, arguments))
        with self._stream:
            kernel((blocks,), (threads,), numbers, shared_mem=shared_bytes)

    def sequence(
        self, names: Sequence[str], blocks: int, arguments: Sequence[int]
    ) -> Callable[[], None]:
        """Return a function that launches these kernels in order, in one call to a CUDA graph."""
        for name in names:
            self._kernel(name)
        self._stream.begin_capture()
        for name in names:
            self.launch(name, blocks, arguments)
        graph = self._stream.end_capture()
        return lambda: graph.launch(self._stream)

    def wait(self) -> None:
        self._stream.synchronize()

    def _kernel(self, name: str) -> tuple[Any, int, int]:
        """Return a kernel, with the threads and shared bytes that its `LAUNCH_WITH` declares."""
        if name not in self._kernels:
            import cupy

            shape = cupy.ndarray(2, np.int32, self._module.get_global(f"{name}_shape"))
            kernel, (threads, shared_bytes) = self._module.get_function(name), shape.get().tolist()
            kernel.max_dynamic_shared_size_bytes = shared_bytes
            self._kernels[name] = kernel, threads, shared_bytes
        return self._kernels[name]


class Gpu:
    """This class compiles programs for the GPU, and allocates and copies their arrays."""

    def compile(self, sources: Iterable[str]) -> list[Program]:
        with ThreadPoolExecutor() as pool:
            return list(pool.map(Program, sources))

    def device_array(self, count: int, kind: np.dtype) -> Any:
        import cupy

        array = cupy.zeros(count * kind.itemsize, np.uint8)
        cupy.cuda.get_current_stream().synchronize()
        return array

    def host_array(self, count: int, kind: np.dtype) -> np.ndarray:
        """Return zeros in pinned host memory, which kernels can reach at the same address."""
        import cupy

        size = count * kind.itemsize
        array = np.frombuffer(cupy.cuda.alloc_pinned_memory(size), np.uint8, size)
        array[:] = 0
        return array.view(kind)

    def upload(self, target: Any, source: np.ndarray) -> None:
        import cupy

        target.set(source.view(np.uint8))
        cupy.cuda.get_current_stream().synchronize()

    def download(self, source: Any, kind: np.dtype) -> np.ndarray:
        return source.get().view(kind)
