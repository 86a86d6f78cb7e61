"""This module manages JAX's devices, its compilation cache, and its share of a GPU's memory."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Literal, get_args

from ytrain.errors import YtrainError
from ytrain.system.files import cache_folder

if TYPE_CHECKING:
    import jax

Device = Literal["cpu", "gpu"]

_DEVICE: ContextVar[Device] = ContextVar("device", default="cpu")


def memory_environment(share: float) -> dict[str, str | None]:
    """Return the environment variables that give JAX this share of a GPU's memory.

    None means that a variable must be unset. `XLA_PYTHON_CLIENT_MEM_FRACTION` is the older name of
    the same setting, and JAX refuses to start if both names are set.
    """
    return {"XLA_CLIENT_MEM_FRACTION": f"{share:.3f}", "XLA_PYTHON_CLIENT_MEM_FRACTION": None}


def find_devices(kind: Device, asked_by: str = "device=gpu") -> "list[jax.Device]":
    """Return the local devices of this kind.

    `asked_by` is the option that requested a GPU, which the error message quotes if there is none.
    This asks JAX and not Ray, because Ray also counts Apple's GPUs, which JAX cannot use.
    """
    import jax

    try:
        return jax.local_devices(backend=kind)
    except (RuntimeError, AssertionError):
        raise YtrainError(
            f"{asked_by}, but JAX finds no GPU; for NVIDIA's, install ytrain with its cuda extra"
        ) from None


@cache
def watch_compiling() -> Counter[str]:
    """Turn on JAX's compilation cache, and return a counter of this process's compilations.

    It counts only those that come after the first call.
    """
    import jax

    from ytrain.compiled import cpu_checksum

    folder = cache_folder() / "jax" / f"{cpu_checksum():08x}"
    if not jax.config.values["jax_compilation_cache_dir"]:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.3)
        except OSError:  # With a read-only home folder, the only cost is compiling again.
            pass
    counts = Counter[str]()

    def note(event: str, *_: object, **__: object) -> None:
        counts["compilations"] += event.endswith("backend_compile_duration")

    jax.monitoring.register_event_duration_secs_listener(note)
    return counts


@contextmanager
def playing_on(device: Device) -> Iterator[None]:
    """Make the players that are created within this context compute on this device."""
    if device not in get_args(Device):
        raise YtrainError(f"device must be one of cpu, gpu, not {device!r}")
    if device == "gpu":
        find_devices(device)
    token = _DEVICE.set(device)
    try:
        yield
    finally:
        _DEVICE.reset(token)


def players_device() -> Device:
    """Return the device that `playing_on` has selected, which by default is the CPU."""
    return _DEVICE.get()
