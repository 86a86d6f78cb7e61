"""These options say how many Ray actors play, and what resources each reserves.

They are kept apart from pool.py, which manages the actors, so reading them does not import Ray.
"""

from dataclasses import dataclass
from typing import Annotated

from ytrain.config.ranges import Positive, within
from ytrain.errors import YtrainError, require_range

MAX_ACTORS = 10_000


@dataclass(frozen=True)
class ActorsConfig:
    count: Annotated[int, within(1, MAX_ACTORS)] | None
    cpus: Annotated[float, within(0.01, 1024)]
    gpus: float
    gpu_memory: Annotated[float, within(0.01, 1)] | None
    moves: Annotated[int, within(1, 1_000_000)]
    publish_steps: Positive
    timeout_seconds: Annotated[float, within(1)]
    wait_minutes: Annotated[float, within(0.01)]

    def __post_init__(self) -> None:
        if self.cpus > 1 and not self.cpus.is_integer():
            raise YtrainError(f"actors.cpus must be a whole number if above 1, not {self.cpus}")
        require_range("actors.gpus", self.gpus, 0.01 if self.gpus else 0, 1)

    def fit(self, resources: dict[str, float]) -> int:
        """Return how many actors fit on a node with these Ray resources.

        An actor's share of a GPU must lie within a single GPU.
        """
        by_cpus = int(resources.get("CPU", 0) / self.cpus + 1e-6)
        if not self.gpus:
            return by_cpus
        return min(by_cpus, int(resources.get("GPU", 0)) * int(1 / self.gpus + 1e-6))
