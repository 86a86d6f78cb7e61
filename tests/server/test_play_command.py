import os
import signal
import socket
import subprocess
from types import SimpleNamespace as Fake
from urllib.parse import urlsplit

import psutil
import pytest
from browsers import require_page
from commands import refusal
from online_clients import Client, open_socket, play_process

from ytrain.play.addresses import addresses_of


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("port=70000", "port must be from 0 to 65535"),
        ("host=192.0.2.1", "not an address of this computer"),
        ("url=example.org", "url must look like"),
        ("model=missing", "no model at missing"),
    ],
)
def test_a_bad_option_gets_its_cause(argument, cause):
    assert cause in refusal("play", "port=0", "open=false", argument, timeout=60)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]

        assert f"port {port} is in use" in refusal("play", f"port={port}", timeout=60)


def test_by_default_it_binds_loopback_keeps_games_by_port_and_stops_quietly(tmp_path):
    require_page()
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path)}
    with (
        play_process(env=environment, stderr=subprocess.PIPE) as (process, url),
        open_socket(url) as connection,
    ):
        Client(connection).create()
        bound = {entry.laddr.ip for entry in psutil.Process(process.pid).net_connections()}
        process.send_signal(signal.SIGINT)

        assert (process.wait(30), process.stderr.read()) == (0, "")
    assert bound == {"127.0.0.1"}
    assert os.listdir(tmp_path / "ytrain") == [f"games-{urlsplit(url).port}.sqlite"]


def test_a_server_on_every_network_names_addresses_that_a_friend_can_use(monkeypatch):
    found = {"lo": "127.0.0.1", "unplugged": "192.0.2.9", "wifi": "192.0.2.7"}
    entries = {name: [Fake(family=socket.AF_INET, address=at)] for name, at in found.items()}
    states = {name: Fake(isup=name != "unplugged") for name in found}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)

    addresses = addresses_of(Fake(getsockname=lambda: ("0.0.0.0", 8000)), None)

    assert addresses.own == "http://127.0.0.1:8000/"
    assert addresses.shared == ("http://192.0.2.7:8000/",)
