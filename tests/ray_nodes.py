"""A Ray cluster on loopback, started with `ray start` as a user would."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from tiny_runs import wait_for

from ytrain.ray_head import free_port, private_environment, private_folder

RAY = str(Path(sys.executable).with_name("ray"))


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
            "RAY_worker_niceness": "0",
            # Notice a lost node in a few seconds.
            "RAY_health_check_initial_delay_ms": "0",
            "RAY_health_check_period_ms": "1000",
        }

    def start_head(self, cpus=0, dashboard_port=None):
        dashboard = f"--dashboard-port={dashboard_port}" if dashboard_port else None
        return self._start(
            "--head",
            f"--port={self.port}",
            f"--num-cpus={cpus}",
            f"--ray-client-server-port={free_port()}",
            dashboard or "--include-dashboard=false",
        )

    def add_node(self, cpus=1, **variables):
        return self._start(f"--address={self.address}", f"--num-cpus={cpus}", **variables)

    def _start(self, *arguments, **variables):
        log = self.folder / f"node-{len(self.nodes)}.log"
        command = [
            RAY,
            "start",
            "--block",
            "--node-ip-address=127.0.0.1",
            "--object-store-memory=80000000",
            # Any free ports, since the nodes share a machine.
            "--min-worker-port=0",
            "--max-worker-port=0",
            "--dashboard-agent-listen-port=0",
            *arguments,
        ]
        environment = {**self.environment, "PYTHONUNBUFFERED": "1", **variables}
        with log.open("w") as file:
            node = psutil.Popen(
                command, env=environment, cwd=self.folder, stdout=file, stderr=subprocess.STDOUT
            )
        self.nodes.append(node)
        wait_for(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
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
