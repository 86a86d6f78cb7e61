"""This module opens the server's socket, finds its URLs, and decides which pages may connect."""

import errno
import ipaddress
import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

import psutil

from ytrain.errors import YtrainError

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto")
_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Addresses:
    """These are the URLs at which the server can be reached."""

    own: str  # the URL for a browser on this computer
    # These URLs are for other computers, best first. A server that listens only on loopback has
    # none, unless it is behind a proxy.
    shared: tuple[str, ...]
    proxy: str | None  # the public URL of a reverse proxy, from the `url=` option
    loopback: bool

    def allows(self, headers: Mapping[str, str]) -> bool:
        """Return whether a request comes from this server's own page, or from outside a browser.

        Browsers let any site open a WebSocket to any server, so the server itself must check the
        Origin header.
        """
        if "origin" not in headers:
            return True
        origin = _host_and_port(headers["origin"])
        if origin is None:
            return False
        if self.proxy and origin == _host_and_port(self.proxy):
            return True
        scheme = headers["origin"].partition(":")[0]
        host = headers.get("x-forwarded-host", headers.get("host", "")).split(",")[0].strip()
        # A page cannot add headers to a WebSocket request, so these come from a proxy.
        if any(name in headers for name in _PROXY_HEADERS):
            spellings = (host, f"{host}:{origin[1]}")  # nginx's $host drops the port.
            return any(origin == _host_and_port(f"{scheme}://{name}") for name in spellings)
        # Any site can point a name of its own at loopback (DNS rebinding), and its origin would
        # then match the Host header. A server on loopback therefore also requires a loopback
        # origin.
        rebound = self.loopback and not is_loopback(origin[0])
        return origin == _host_and_port(f"{scheme}://{host}") and not rebound


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, or raise `YtrainError` with advice if it cannot be opened."""
    if not 0 <= port <= 65535:
        raise YtrainError(f"port must be from 0 to 65535, not {port}")
    if not host:
        raise YtrainError("host= is empty; host=0.0.0.0 listens on every network")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host.strip("[]"), port, family, socket.SOCK_STREAM)[0][4]
        both = address[0] == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server(address[:2], family=family, dualstack_ipv6=both)
    except (socket.gaierror, UnicodeError):
        raise YtrainError(f"host={host} is not an address or a known name") from None
    except OSError as error:
        advice = {
            errno.EADDRINUSE: f"port {port} is in use: choose another with port=, or port=0",
            errno.EADDRNOTAVAIL: f"host={host} is not an address of this computer",
        }
        cause = f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}"
        raise YtrainError(advice.get(error.errno or 0, cause)) from None
    # Connections inherit this option, which turns off Nagle's algorithm. With that algorithm on, a
    # small message can wait 40 ms for the one before to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def addresses_of(listener: socket.socket, proxy: str | None) -> Addresses:
    """Return the URLs of a server that listens on this socket, behind the URL `proxy` if given."""
    host, port = listener.getsockname()[:2]
    if proxy is not None:
        if _host_and_port(proxy) is None or set(proxy) & set("?#{} "):
            raise YtrainError(f"url must look like https://example.org/y/, not {proxy!r}")
        proxy = proxy.rstrip("/") + "/"
    everywhere, loopback = ipaddress.ip_address(host).is_unspecified, is_loopback(host)
    others = _network_hosts() if everywhere else [] if loopback else [host]
    shared = ([proxy] if proxy else []) + [_url(other, port) for other in others]
    return Addresses(_url("127.0.0.1" if everywhere else host, port), (*shared,), proxy, loopback)


def _network_hosts() -> list[str]:
    """Return this computer's IPv4 addresses, read from its interfaces so that nothing is sent."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up
        and entry.family == socket.AF_INET
        and not entry.address.startswith(("127.", "169.254."))
    ]


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _host_and_port(url: str) -> tuple[str, int] | None:
    try:
        parts = urlsplit(url)
        default = _DEFAULT_PORTS[parts.scheme]
        return (parts.hostname, parts.port or default) if parts.hostname else None
    except (ValueError, KeyError):
        return None
