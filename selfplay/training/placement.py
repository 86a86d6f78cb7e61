"""This module divides the cores and the GPU memory between the learner and self-play."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ytrain.cluster.address import require_listening
from ytrain.errors import YtrainError
from ytrain.network.backends import output_names
from ytrain.network.devices import find_devices, memory_environment
from ytrain.network.learner_config import LearnerConfig
from ytrain.plugins import pack_plugins
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.games.actor import Recipe
from ytrain.selfplay.games.board_mix import BoardMix
from ytrain.selfplay.games.source import GameSource, InlineSource
from ytrain.selfplay.ray.messages import Setup
from ytrain.selfplay.ray.source import RaySource
from ytrain.system.process import environment, usable_cores

# This is the learner's share of the CPU work, at the default `replay.reuse` and
# `search.simulations`.
_LEARNER_SHARE = 0.45
_LEAST_SHARD = 16  # a learner thread with fewer positions than this costs more than it saves
_USABLE_GPU_MEMORY = 0.9  # the rest is for each process's CUDA context


def learner_threads(config: TrainConfig, cores: int) -> int:
    """Return the number of threads for the learner, on a machine with this many cores.

    If self-play uses the same cores, the learner takes a share of them. If self-play runs on a
    cluster, the learner's speed is what limits the run, so the learner may use every core.
    """
    if config.learner.threads or config.cluster == "inline":
        return config.learner.threads or 1
    if (
        config.learner.device == "cpu"
        and config.cluster == "local"
        and not (config.actors.gpus or config.data)
    ):
        cores = round(_LEARNER_SHARE * cores)
    return max(1, min(cores, config.learner.batch // _LEAST_SHARD))


@contextmanager
def place_learner(config: TrainConfig) -> Iterator[LearnerConfig]:
    """Set JAX's device and share of GPU memory for the block.

    Yield the learner's options, with `threads` set to the number of threads that it should use.
    """
    import jax

    learner = replace(config.learner, threads=learner_threads(config, usable_cores()))
    on_gpu = learner.device == "gpu" or (config.cluster == "inline" and config.actors.gpus)
    share = learner.gpu_memory if learner.device == "gpu" else 0
    # An inline actor runs in the learner's process, so the process needs the GPU memory of both.
    if config.cluster == "inline" and config.actors.gpus:
        share = min(share + (config.actors.gpu_memory or 0), 1) or _USABLE_GPU_MEMORY
    with environment(
        **memory_environment(share) if on_gpu else {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    ):
        if config.actors.gpus and config.cluster in ("inline", "local"):
            find_devices("gpu", f"actors.gpus={config.actors.gpus:g}")
        with jax.default_device(find_devices(learner.device, "learner.device=gpu")[0]):
            yield learner


def make_recipe(config: TrainConfig) -> Recipe:
    """Return what the actors need from a run's options."""
    architecture = config.network.architecture
    if config.search.method == "policy" and "q" not in output_names(architecture):
        raise YtrainError("search.method=policy needs a network that has the output q")
    parts = architecture, BoardMix(config.boards), config.search, config.selfplay
    return Recipe(*parts, "gpu" if config.actors.gpus else "cpu")


def actor_environment(config: TrainConfig) -> dict[str, str | None]:
    """Return the environment variables for JAX in an actor. Ray itself chooses the visible GPU."""
    actors, learner = config.actors, config.learner
    if not actors.gpus:
        return {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": str(math.ceil(actors.cpus))}
    # Ray may put any actor on a GPU that the learner uses, so every actor leaves the learner's
    # share of the memory free.
    free = _USABLE_GPU_MEMORY - (learner.gpu_memory if learner.device == "gpu" else 0)
    share = actors.gpu_memory or max(0.01, free * actors.gpus)
    return memory_environment(share)


def embedded_cpus(config: TrainConfig, cores: int) -> int:
    """Return the number of CPUs for actors in the Ray that `cluster=local` starts.

    Without a GPU, the actors get the cores that the learner leaves, plus one that they share with
    it. Self-play pauses when it is ahead, and the learner pauses when it lacks games, so the shared
    core goes to whichever of the two is slower.
    """
    actors = config.actors
    if actors.count:
        return math.ceil(actors.count * actors.cpus)
    on_gpu = actors.gpus or config.learner.device == "gpu"
    spare = cores if on_gpu else cores - learner_threads(config, cores) + 1
    return max(spare, math.ceil(actors.cpus))


def open_source(config: TrainConfig, log: Path | None = None) -> GameSource:
    """Return the run's source of games: a data set, this process, or a pool of Ray actors.

    What happens to a cluster's nodes is added to the file `log`.
    """
    if config.data:
        from ytrain.selfplay.data.source import DataSource  # Arrow is slow to import

        return DataSource(
            config.data, config.held_out, config.replay.max_positions, config.data_board
        )
    if config.cluster == "inline":
        return InlineSource(config.actors.moves)
    if config.cluster not in ("local", "auto"):
        # A bad address fails here at once. Otherwise it would be reported only after the trainer
        # had compiled its code and begun to wait for the cluster.
        require_listening(config.cluster)
    cpus = embedded_cpus(config, usable_cores())
    setup = Setup(config.cluster, config.actors, actor_environment(config), pack_plugins())
    return RaySource(setup, cpus, config.learner.batch / config.replay.reuse, log)
