"""This module parses and tests a Ray cluster's address, without importing Ray."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

from ytrain.errors import YtrainError

_CONNECT_SECONDS = 5


def split_address(address: str) -> tuple[str, int]:
    """Return the host and port of `HOST:PORT`, or of Ray Client's `ray://HOST:PORT`."""
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.scheme in ("http", "https"):
            raise YtrainError(
                f"cluster={address} is an address for `ray job submit`;"
                " give the head's HOST:PORT, usually port 6379"
            )
        if parts.scheme in ("", "ray") and parts.hostname and parts.port and not parts.path:
            return parts.hostname.encode("idna").decode(), parts.port
    raise YtrainError(f"cluster must be inline, local, auto or HOST:PORT, not {address!r}")


def require_listening(address: str) -> None:
    """Raise a `YtrainError` unless something accepts TCP connections at the address."""
    try:
        socket.create_connection(split_address(address), _CONNECT_SECONDS).close()
    except OSError as error:
        why = error.strerror or error
        raise YtrainError(f"cannot use the Ray cluster {address}: {why}") from None
