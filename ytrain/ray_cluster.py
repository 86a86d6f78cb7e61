"""Start or join Ray without reaching the network, and without touching the user's home."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

import psutil

from ytrain.errors import YtrainError, first_line
from ytrain.process import environment, muted_stderr, usable_cores
from ytrain.ray_address import require_listening
from ytrain.ray_head import lean_node, private_environment, private_folder

_OBJECT_STORE_BYTES = 200 << 20  # only weights and games pass through it
_EMBEDDED = {
    "RAY_JOB_CONFIG_JSON_ENV_VAR": None,  # inside a Ray job, this describes the other cluster
    "RAY_worker_niceness": "0",  # at Ray's 15, any other busy program starves the workers
    "RAY_enable_metrics_collection": "0",  # there is no dashboard to show these two
    "RAY_task_events_report_interval_ms": "0",
    # A single node has little to poll for, and polling is most of what Ray costs.
    "RAY_raylet_report_resources_period_milliseconds": "500",
    "RAY_raylet_check_gc_period_milliseconds": "1000",
    "RAY_local_fs_monitor_interval_ms": "1000",
    "RAY_memory_monitor_refresh_ms": "1000",
}


@contextmanager
def connect(cluster: str, cpus: int | None = None) -> Iterator[None]:
    """Ray for the length of the block: the cluster at an address, or for "local" an embedded one.

    That has `cpus` CPUs, by default the machine's.
    """
    import ray

    if ray.is_initialized():
        raise YtrainError("Ray is already running in this process; call ray.shutdown() first")
    with ExitStack() as stack:
        # Ray keeps the first token that it reads, but each embedded head has its own.
        forget_token = ray._raylet.AuthenticationTokenLoader.instance().reset_cache
        forget_token()
        stack.callback(forget_token)
        if cluster == "local":
            _embed(stack, cpus or usable_cores())
        else:
            stack.callback(ray.shutdown)
            _join(cluster)
        yield


def _embed(stack: ExitStack, cpus: int) -> None:
    folder, others = stack.enter_context(private_folder()), psutil.Process().children()
    started: list[psutil.Process] = []
    stack.callback(_shut_down, started)
    try:
        with environment(**private_environment(folder), **_EMBEDDED), lean_node():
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


def _shut_down(started: list[psutil.Process]) -> None:
    """Ray's own shutdown leaves its workers and agents to notice, which a hung one never does."""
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
    """Ray takes minutes to give up on a wrong address, so the usual mistakes are caught first."""
    from ray._private import services

    failure = f"cannot use the Ray cluster {cluster}"
    try:
        address = (
            services.get_ray_address_from_environment(cluster, None)
            if cluster == "auto"
            else cluster
        )
    except ConnectionError:
        raise YtrainError("cluster=auto, but Ray is not running on this machine") from None
    require_listening(address)
    if "://" not in address and not services.find_node_ids():
        raise YtrainError(
            f"{failure}: this machine is not one of its nodes; run `ray start --address={address}`"
        )
    with environment(RAY_gcs_server_port_wait_time_s="2"):  # tries, of several seconds each
        _init(failure, address=address)


def _init(failure: str, **options: Any) -> None:
    import ray
    from ray._private import ray_constants

    if "://" not in options["address"]:
        # As under Ray Client, keep the working folder and its modules off the workers' path.
        options["job_config"] = ray.job_config.JobConfig(_client_job=True)
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        with (
            # Ray read these from the environment when it was imported, perhaps by the user. They
            # would turn 127.0.0.1 into the LAN address, and upload the folder under `uv run`.
            patch.multiple(
                ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False
            ),
            warnings.catch_warnings(action="ignore"),  # JAX objects to any fork, even before exec
            muted_stderr(),
        ):
            ray.init(log_to_driver=False, logging_level=logging.ERROR, **options)
    except ray.exceptions.AuthenticationError:
        raise YtrainError(
            f"{failure}: its token is missing or wrong; copy the head's ~/.ray/auth_token here"
        ) from None
    except Exception as error:  # Ray raises many kinds, bare Exception among them
        raise YtrainError(f"{failure}: {first_line(error)}") from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray has replaced it
