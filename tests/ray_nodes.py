"""A Ray cluster on loopback, of nodes that `ray start` runs. As a script, this is a lean `ray`."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
from waiting import wait_for

from ytrain.ray_head import free_port, lean_node, private_environment, private_folder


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
            # Notice a lost node in a few seconds, while still giving a slow one its time.
            "RAY_health_check_initial_delay_ms": "0",
            "RAY_health_check_period_ms": "1000",
        }

    def start_head(self, cpus=0):
        return self._start("--head", f"--port={self.port}", f"--num-cpus={cpus}")

    def add_node(self, cpus=1, **variables):
        return self._start(f"--address={self.address}", f"--num-cpus={cpus}", **variables)

    def _start(self, *arguments, **variables):
        log = self.folder / f"node-{len(self.nodes)}.log"
        command = [
            sys.executable,
            __file__,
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


if __name__ == "__main__":
    from ray.scripts.scripts import main

    with lean_node():
        main()
