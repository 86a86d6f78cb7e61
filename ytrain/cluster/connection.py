"""This module starts an embedded Ray, or joins an existing cluster.

An embedded Ray is a single node that is private to one command. It does not reach the network or
touch the user's home folder.
"""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psutil

from ytrain.cluster.address import require_listening
from ytrain.cluster.head import private_environment, private_folder
from ytrain.errors import YtrainError, first_line
from ytrain.system.process import environment, usable_cores

# Ray reads these variables on import. The first stops it from replacing 127.0.0.1 with the LAN
# address. The second stops it from uploading the working folder when it runs under `uv run`.
DRIVER_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}

_OBJECT_STORE_BYTES = 200 << 20  # only weights and games pass through Ray's object store
_EMBEDDED_MARK = "YTRAIN_EMBEDDED_RAY"  # a variable that marks an embedded Ray's processes
_EMBEDDED = {
    _EMBEDDED_MARK: "1",
    # If the command runs as a Ray job, this variable describes that job's cluster, so it is unset.
    "RAY_JOB_CONFIG_JSON_ENV_VAR": None,
    "RAY_worker_niceness": "0",  # at Ray's default of 15, any busy program starves the workers
    # There is no dashboard to show metrics or task events.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    # These settings make Ray poll less often. Polling is most of Ray's overhead, and a single node
    # has little need of it.
    "RAY_raylet_report_resources_period_milliseconds": "500",
    "RAY_raylet_check_gc_period_milliseconds": "1000",
    "RAY_local_fs_monitor_interval_ms": "1000",
    "RAY_memory_monitor_refresh_ms": "1000",
    "RAY_kill_idle_workers_interval_ms": "2000",
    "RAY_gcs_pull_resource_loads_period_milliseconds": "5000",
    "RAY_event_stats": "0",
}


@contextmanager
def connect(cluster: str, cpus: int | None = None) -> Iterator[None]:
    """Connect to Ray until the block ends. Only the process of a `Driver` may call this.

    `cluster` is an address, "auto" for the cluster that is running already, or "local" to start an
    embedded Ray. An embedded Ray has `cpus` CPUs, by default all the usable cores.
    """
    import ray

    with ExitStack() as stack:
        if cluster == "local":
            _embed(stack, cpus or usable_cores())
        else:
            stack.callback(ray.shutdown)
            _join(cluster)
        yield


def _embed(stack: ExitStack, cpus: int) -> None:
    """Start an embedded Ray, which shuts down when `stack` closes."""
    folder, others = stack.enter_context(private_folder()), psutil.Process().children()
    started: list[psutil.Process] = []
    stack.callback(_shut_down, started)
    try:
        with environment(**private_environment(folder), **_EMBEDDED):
            _init(
                "cannot start Ray (cluster=inline needs none)",
                address="local",
                num_cpus=cpus,
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES,
                _temp_dir=str(folder),
                _node_ip_address="127.0.0.1",
            )
    finally:
        started += [child for child in psutil.Process().children() if child not in others]
    # Ray always starts a process that polls its logs, and nothing here reads what that one finds.
    for child in started:
        with suppress(psutil.Error):
            if any(word.endswith("log_monitor.py") for word in child.cmdline()):
                child.kill()
                child.wait()


def _shut_down(started: list[psutil.Process]) -> None:
    """Shut Ray down, and then kill the processes in `started` and all their descendants.

    Ray's own shutdown relies on each worker and agent to notice it and exit, which a hung process
    never does.
    """
    import ray

    family = list(started)
    for parent in started:
        with suppress(psutil.Error):
            family += parent.children(recursive=True)
    try:
        ray.shutdown()
    finally:
        for process in family:
            with suppress(psutil.Error):
                process.kill()


def _join(cluster: str) -> None:
    """Join an existing cluster.

    Ray takes minutes to give up on a wrong address, so the usual mistakes are caught first.
    """
    failure, heads = f"cannot use the Ray cluster {cluster}", _heads_of_local_nodes()
    address = cluster
    if cluster == "auto":
        named = os.environ.get("RAY_ADDRESS", "auto")
        if named == "auto" and not heads:
            raise YtrainError("cluster=auto, but Ray is not running on this machine")
        address = heads[-1] if named == "auto" else named
    require_listening(address)
    if "://" not in address and not heads:
        raise YtrainError(
            f"{failure}: this machine is not one of its nodes; run `ray start --address={address}`"
        )
    # Despite its name, this variable counts attempts, which take several seconds each.
    with environment(RAY_gcs_server_port_wait_time_s="2"):
        _init(failure, address=address)


def _heads_of_local_nodes() -> list[str]:
    """Return the head's address for each Ray node on this machine, with the oldest node first.

    An embedded Ray is private to its command, and is left out.
    """
    processes = psutil.process_iter(["name", "cmdline", "create_time", "environ"])
    nodes = (p.info for p in processes if p.info["name"] == "raylet")
    return [
        word.partition("=")[2]
        for node in sorted(nodes, key=lambda node: node["create_time"])
        if _EMBEDDED_MARK not in (node["environ"] or {})
        for word in node["cmdline"] or ()
        if word.startswith("--gcs-address=")
    ]


def _init(failure: str, **options: Any) -> None:
    """Call `ray.init`, and report any error in one line that begins with `failure`."""
    import ray

    if "://" not in options["address"]:
        # Ray normally adds the working folder to the workers' import path. It does not do so for a
        # Ray Client job, so this job is marked as one.
        options["job_config"] = ray.job_config.JobConfig(_client_job=True)
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(log_to_driver=False, logging_level=logging.ERROR, **options)
    except ray.exceptions.AuthenticationError:
        raise YtrainError(
            f"{failure}: its token is missing or wrong; copy the head's ~/.ray/auth_token here"
        ) from None
    except Exception as error:  # Ray raises many kinds, bare Exception among them
        raise YtrainError(f"{failure}: {first_line(error)}") from None
    finally:
        signal.signal(signal.SIGTERM, on_terminate)  # Ray has replaced the handler with its own
