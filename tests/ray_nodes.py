"""A Ray cluster on loopback. Each node is this file, run as a script."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
from waiting import wait_for

from ytrain.cluster.head import private_environment, private_folder

STARTED = "The node has started."


def free_port():
    """Above Ray's ports for workers, and below those that the system hands out by itself."""
    while True:
        port = secrets.choice(range(20_000, 32_000))
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def kill_node(node):
    """As a power cut would: all its processes at once, with no goodbye."""
    with suppress(psutil.NoSuchProcess):
        for process in [node, *node.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    node.wait()


class Cluster:
    def __init__(self, folder):
        self.folder, self.nodes, self.port = folder, [], free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.environment = {
            **os.environ,
            **private_environment(folder),
            "RAY_ADDRESS": self.address,
            "RAY_worker_niceness": "0",
            # Notice a lost node in a few seconds, while still giving a slow one its time.
            "RAY_health_check_initial_delay_ms": "0",
            "RAY_health_check_period_ms": "1000",
        }

    def start_head(self, cpus=0):
        return self._start({"gcs_server_port": self.port, "num_cpus": cpus}, {})

    def add_node(self, cpus=1, **variables):
        return self._start({"gcs_address": self.address, "num_cpus": cpus}, variables)

    def _start(self, options, variables):
        log = self.folder / f"node-{len(self.nodes)}.log"
        with log.open("w") as file:
            node = psutil.Popen(
                [sys.executable, __file__, json.dumps(options)],
                env=self.environment | variables,
                cwd=self.folder,
                stdout=file,
                stderr=subprocess.STDOUT,
            )
        self.nodes.append(node)
        wait_for(lambda: STARTED in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node


@contextmanager
def ray_cluster():
    with private_folder() as folder:
        cluster = Cluster(folder)
        try:
            yield cluster
        finally:
            for node in cluster.nodes:
                kill_node(node)


def run_node(options):
    """What ray.cluster_utils does for a node, but outside the tests' own process."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    parameters = RayParams(
        node_ip_address="127.0.0.1",
        num_gpus=0,
        include_dashboard=False,
        object_store_memory=80 << 20,
        **options,
    )
    Node(parameters, head="gcs_address" not in options)
    print(STARTED, flush=True)
    signal.pause()


if __name__ == "__main__":
    run_node(json.loads(sys.argv[1]))
