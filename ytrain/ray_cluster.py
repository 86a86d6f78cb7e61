"""Start or join Ray without reaching the network, and without touching the user's home."""

import logging
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ytrain.errors import YtrainError, first_line

_OBJECT_STORE_BYTES = 200 << 20  # only weights and games pass through it


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextmanager
def private_head() -> Iterator[Path]:
    """The environment in which a head node stays on loopback; yields a folder for its files.

    Ray must not have been imported yet. A head probes cloud metadata addresses, even with usage
    statistics off, unless HOME holds a bootstrap config; its token is written there too.
    """
    # Ray's sockets lie in this folder, and their paths may not pass 107 bytes.
    short = None if len(tempfile.gettempdir()) < 20 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="yt", dir=short, ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        with _environment(
            HOME=home,
            XDG_CACHE_HOME=os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            PYTHONUSERBASE=os.environ.get("PYTHONUSERBASE", str(Path.home() / ".local")),
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # or 127.0.0.1 becomes the LAN address
            RAY_USAGE_STATS_ENABLED="0",
            RAY_USAGE_STATS_REPORT_URL="http://127.0.0.1:9",
        ):
            yield Path(home)


@contextmanager
def connect(cluster: str) -> Iterator[None]:
    """Ray for the length of the block: an embedded head for "local", else the one at an address."""
    options: dict[str, Any] = {"address": cluster}
    with ExitStack() as stack:
        stack.enter_context(_environment(RAY_ENABLE_UV_RUN_RUNTIME_ENV="0"))
        if cluster == "local":
            if "ray" in sys.modules and sys.modules["ray"].is_initialized():
                raise YtrainError("Ray is already running in this process; give its address")
            options.update(
                _temp_dir=str(stack.enter_context(private_head())),
                _node_ip_address="127.0.0.1",
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES,
            )
        import ray

        stack.callback(ray.shutdown)
        on_terminate = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(log_to_driver=False, logging_level=logging.ERROR, **options)
        except (ConnectionError, ValueError) as error:
            raise YtrainError(
                f"cannot use the Ray cluster {cluster}: {first_line(error)}"
            ) from None
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray has replaced it
        yield
