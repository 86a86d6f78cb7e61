import pytest
from online_clients import Client, open_socket, running
from websockets.exceptions import InvalidStatus

from ytrain.play.addresses import Addresses

LOOPBACK = Addresses("http://127.0.0.1:8000/", (), None, loopback=True)
NETWORK = Addresses("http://127.0.0.1:8000/", ("http://192.0.2.7:8000/",), None, loopback=False)
NAMED = Addresses("http://127.0.0.1:8000/", (), "https://example.org/y/", loopback=True)
FORWARDED = {"x-forwarded-for": "192.0.2.1"}


@pytest.mark.parametrize(
    ("server", "origin", "host", "more", "allowed"),
    [
        (LOOPBACK, "http://127.0.0.1:8000", "127.0.0.1:8000", {}, True),
        (LOOPBACK, "http://localhost:9000", "localhost:9000", {}, True),  # an SSH tunnel
        (LOOPBACK, "http://[::1]:8000", "[::1]:8000", {}, True),
        (LOOPBACK, "http://127.0.0.1:8001", "127.0.0.1:8000", {}, False),
        (LOOPBACK, "http://other.example", "127.0.0.1:8000", {}, False),
        (LOOPBACK, "http://rebound.example:8000", "rebound.example:8000", {}, False),
        (LOOPBACK, "null", "127.0.0.1:8000", {}, False),
        (LOOPBACK, "http://[", "127.0.0.1:8000", {}, False),
        (NETWORK, "http://192.0.2.7:8000", "192.0.2.7:8000", {}, True),
        (NETWORK, "http://laptop.local:8000", "Laptop.local:8000", {}, True),
        (NETWORK, "http://other.example", "192.0.2.7:8000", {}, False),
        (LOOPBACK, "https://example.org", "example.org", FORWARDED, True),
        (LOOPBACK, "https://example.org:8443", "example.org", FORWARDED, True),
        (LOOPBACK, "https://example.org", "inner", {"x-forwarded-host": "example.org"}, True),
        (LOOPBACK, "https://other.example", "example.org", FORWARDED, False),
        (LOOPBACK, "https://example.org:8443", "example.org:443", FORWARDED, False),
        (NAMED, "https://example.org", "127.0.0.1:8000", {}, True),
        (NAMED, "https://example.org.other.example", "127.0.0.1:8000", {}, False),
    ],
)
def test_only_the_servers_own_page_may_connect(server, origin, host, more, allowed):
    assert server.allows({"origin": origin, "host": host, **more}) == allowed


def test_another_sites_page_is_refused_at_the_handshake(tmp_path, caplog):
    with running(tmp_path / "games", proxy="https://example.org/y") as url:
        with pytest.raises(InvalidStatus, match="403"), open_socket(url, origin="http://a.example"):
            pass
        with open_socket(f"{url}y/", origin="https://example.org") as socket:
            assert Client(socket).expect("hello")["url"] == "https://example.org/y/"

    assert "url=" in caplog.text
