"""What keeps a Ray head that we start on loopback, out of the user's home, and small."""

import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import DEFAULT, patch

from ytrain.errors import YtrainError

# Above Ray's ports for workers, and below those that the system hands out by itself.
_QUIET_PORTS = range(20_000, 32_000)
_NOT_IN_USE = -1


@contextmanager
def private_folder() -> Iterator[Path]:
    """A temporary folder for a head node's files, with a token of its own."""
    # Ray's sockets lie in this folder, and their paths may not pass 107 bytes.
    short = None if len(tempfile.gettempdir()) < 20 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="yt", dir=short, ignore_cleanup_errors=True) as home:
        # Without this file in HOME a head probes cloud metadata addresses, even with usage
        # statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        Path(home, "token").write_text(secrets.token_hex(32))
        yield Path(home)


def private_environment(folder: Path) -> dict[str, str]:
    """The variables under which nodes stay on loopback and write only in a `private_folder`."""
    return {
        "HOME": str(folder),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_TMPDIR": str(folder),
        "RAY_AUTH_TOKEN_PATH": str(folder / "token"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or 127.0.0.1 becomes the LAN address
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",  # `ray start` reports even when off
    }


@contextmanager
def lean_node() -> Iterator[None]:
    """Settings that Ray does not offer, for a node that starts within the block.

    It does without the dashboard, autoscaler, client and log processes, which halves its start. And
    it learns its agents' ports beforehand, or it dies if they take 15 s to load on a busy machine.
    """
    from ray import _raylet
    from ray._private import utils
    from ray._private.node import Node

    start_raylet = Node.start_raylet

    def start_at_once(node: Any, *arguments: Any) -> None:
        node._ray_params.runtime_env_agent_port = free_port()
        for name in ("DASHBOARD_AGENT_LISTEN", "METRICS_AGENT", "METRICS_EXPORT"):
            port_name = getattr(_raylet, f"{name}_PORT_NAME")
            _raylet.persist_port(node.get_session_dir_path(), node.node_id, port_name, _NOT_IN_USE)
        start_raylet(node, *arguments)

    unwanted = ("api_server", "monitor", "ray_client_server", "log_monitor")
    with (
        patch.multiple(
            Node, start_raylet=start_at_once, **{f"start_{n}": DEFAULT for n in unwanted}
        ),
        # As if only plain `ray` were installed, which needs a much smaller agent.
        patch.object(utils, "get_dashboard_dependency_error", return_value=ImportError()),
    ):
        yield


def free_port() -> int:
    """A port on loopback that is likely to be free still in a few seconds."""
    for _ in range(100):
        port = secrets.choice(_QUIET_PORTS)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise YtrainError("cannot start Ray (cluster=inline needs none): no port on loopback is free")
