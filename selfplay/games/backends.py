"""This module chooses which kind of actor plays the games: plain, threaded or CUDA."""

from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.cuda.actor import CudaActor, plays_in_cuda
from ytrain.selfplay.games.threads import ThreadedActor
from ytrain.system.process import usable_cores

AnyActor = Actor | ThreadedActor | CudaActor

_OTHER_CORES = 2  # the cores left free for the learner and for preparing its next batch


def make_actor(
    recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...], cores: int | None = None
) -> AnyActor:
    """Return the kind of actor that suits the recipe and this machine.

    `cores` is the number of CPU cores that an actor on a GPU may count on when it chooses its
    number of threads. None means all the usable cores of the machine.
    """
    if plays_in_cuda(recipe):
        return CudaActor(recipe, weights, step, seed)
    threads = recipe.selfplay.threads
    if threads is None and recipe.device == "gpu":
        threads = max(1, (cores or usable_cores()) - _OTHER_CORES)
    if threads is None:
        return Actor(recipe, weights, step, seed)
    return ThreadedActor(recipe, weights, step, seed, threads)
