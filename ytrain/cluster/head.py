"""This module isolates any Ray head node that ytrain starts.

The node uses only the loopback address, and keeps its files out of the user's home folder.
"""

import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def private_folder() -> Iterator[Path]:
    """Yield a temporary folder for a head node's files, with a new authentication token in it."""
    # Ray's Unix sockets lie in this folder, and their paths may not exceed 107 bytes.
    short = None if len(tempfile.gettempdir()) < 20 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="yt", dir=short, ignore_cleanup_errors=True) as home:
        # Without this file in HOME a head probes cloud metadata addresses, even with usage
        # statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        Path(home, "token").write_text(secrets.token_hex(32))
        yield Path(home)


def private_environment(folder: Path) -> dict[str, str]:
    """Return the variables that make nodes stay on loopback and write in a `private_folder`."""
    return {
        "HOME": str(folder),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_TMPDIR": str(folder),
        "RAY_AUTH_TOKEN_PATH": str(folder / "token"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # otherwise 127.0.0.1 becomes the LAN address
        "RAY_USAGE_STATS_ENABLED": "0",
        # `ray start` sends a usage report even when usage statistics are off, so the report is
        # directed to this machine's discard port.
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    }
