"""This module implements the command `ytrain cluster`, which checks each node of a Ray cluster."""

import json
import time
from contextlib import closing
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from ytrain.cluster.driver import Driver
from ytrain.config.options import load_options
from ytrain.errors import YtrainError
from ytrain.plugins import pack_plugins
from ytrain.system.process import print_result


@dataclass(frozen=True)
class ClusterOptions:
    cluster: str
    plugins: tuple[str, ...]
    json: bool


def cluster(arguments: list[str]) -> None:
    options = load_options("cluster", ClusterOptions, arguments)
    address = options.cluster.lower() if options.cluster.isalpha() else options.cluster
    if address == "inline":
        raise YtrainError("cluster=inline has no nodes to check; give local, auto or HOST:PORT")
    with closing(Driver(f"{__name__}:check_nodes", address)) as driver:
        driver.send((address, pack_plugins()))
        nodes = driver.result()
    print_result(json.dumps({"nodes": nodes}) if options.json else _table(nodes))
    if failed := sum(not node["ok"] for node in nodes):
        raise YtrainError(f"{failed} of {len(nodes)} nodes failed the check, and would get no work")


def check_nodes(inbox: SimpleQueue[Any], outbox: SimpleQueue[Any]) -> None:
    """Run as the driver's job: check every node, and send a row for each."""
    from ytrain.cluster.nodes import Nodes

    address, plugins = inbox.get()
    nodes = Nodes(
        address, plugins, lambda notice: outbox.put(notice._replace(quiet=True)), every=True
    )
    nodes.update()
    while nodes.is_checking:
        time.sleep(0.05)
        nodes.update()
    rows = (
        {
            "address": node.address,
            "ok": node.is_good,
            "problem": node.failure and node.failure.cause,
            "cpus": node.resources.get("CPU", 0),
            "gpus": node.resources.get("GPU", 0),
            "software": node.software,
        }
        for node in sorted(nodes.live.values(), key=lambda node: (len(node.address), node.address))
    )
    outbox.put(list(rows))


def _table(nodes: list[dict[str, Any]]) -> str:
    lines = [f"{'Node':17}{'CPUs':>5}{'GPUs':>6}   {'Code':15}Check"]
    for node in nodes:
        start = f"{node['address']:17}{node['cpus']:5g}{node['gpus']:6g}"
        lines.append(f"{start}   {node['software'].get('code') or '':15}{node['problem'] or 'ok'}")
    return "\n".join(lines)
