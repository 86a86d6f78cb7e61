"""Separate hosts on one machine, each with its own network and mount namespaces.

The hosts share a private bridge, and have no route to anywhere else.
"""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from ray_nodes import kill_node
from waiting import wait_for

from ytrain.cluster.head import private_environment, private_folder

RAY = str(Path(sys.executable).with_name("ray"))
_NEW_HEAD = ["unshare", "--user", "--map-root-user", "--net", "--mount"]
_PORT = 6379


def namespaces_are_allowed():
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        return False
    trial = [*_NEW_HEAD, "ip", "link", "add", "one", "type", "veth"]
    return subprocess.run(trial, capture_output=True).returncode == 0


class Host:
    def __init__(self, stack, folder, number, head=None):
        self.address, self.head, self._link = f"10.99.0.{number}", head or self, f"port{number}"
        self._stack, self._folder, self._nodes = stack, folder, []
        self.environment = os.environ | private_environment(folder) | {"RAY_worker_niceness": "0"}
        for name in (
            "PYTHONPATH",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER",
        ):  # The second forbids workers.
            self.environment.pop(name, None)
        # Without this, `cluster=auto` scans all processes, and may find another test's Ray.
        self.environment["RAY_ADDRESS"] = f"{self.head.address}:{_PORT}"
        # Ray never gives up on a silent node, so only ytrain can work around a cut link.
        self.environment["RAY_health_check_failure_threshold"] = "100000"
        new = [*head.prefix, "unshare", "--net", "--mount"] if head else _NEW_HEAD
        holder = self._start([*new, "sleep", "3600"])
        wait_for(lambda: holder.name() == "sleep")
        self.prefix = ["nsenter", f"--target={holder.pid}", "--user", "--net", "--mount"]
        self.prefix += ["--preserve-credentials", f"--wd={folder}"]
        if head:
            head.run(f"ip link add name {self._link} type veth peer name eth0 netns {holder.pid}")
            head.run(f"ip link set dev {self._link} master eth0 up")
        else:
            self.run("ip link add eth0 type bridge")
        self.run(f"ip address add {self.address}/24 dev eth0; ip link set eth0 up")
        self.run("ip link set lo up; test -z $(ip route show default)")

    def run(self, script):
        subprocess.run([*self.prefix, "sh", "-ec", script], check=True)

    def set_link(self, state):
        """Cut or mend the link. Packets are lost in silence, as when a switch fails."""
        self.head.run(
            f"ip link set dev {self._link} {'master eth0' if state == 'up' else 'nomaster'}"
        )

    def start_ray(self, cpus, **variables):
        role = ["--head", f"--port={_PORT}", "--include-dashboard=false", "--disable-usage-stats"]
        role = role if self.head is self else [f"--address={self.head.address}:{_PORT}"]
        options = [f"--node-ip-address={self.address}", f"--num-cpus={cpus}", "--num-gpus=0"]
        command = [RAY, "start", "--block", *role, *options, f"--object-store-memory={80 << 20}"]
        log = self._folder / f"{self._link}.log"
        with log.open("w") as file:
            variables = self.environment | variables | {"PYTHONUNBUFFERED": "1"}
            node = self._start([*self.prefix, *command], env=variables, stdout=file, stderr=file)
        wait_for(lambda: "will now block" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        self._nodes.append(node)
        return node

    @property
    def runs_ray(self):
        return any(node.poll() is None for node in self._nodes)

    def _start(self, command, **options):
        process = psutil.Popen(command, **options)
        self._stack.callback(kill_node, process)
        return process


@contextmanager
def three_hosts():
    """Yield a head and two workers, on which Ray has not been started."""
    with private_folder() as folder, ExitStack() as stack:
        head = Host(stack, folder, 1)
        yield head, Host(stack, folder, 2, head), Host(stack, folder, 3, head)
