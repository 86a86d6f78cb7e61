"""These options say how many Ray actors play, and what resources each reserves.

They are kept apart from the pool, so that reading them does not import Ray.
"""

from dataclasses import dataclass

from ytrain.errors import YtrainError, require_range

MAX_ACTORS = 10_000


@dataclass(frozen=True)
class ActorsConfig:
    count: int | None
    cpus: float
    gpus: float
    gpu_memory: float | None
    moves: int
    publish_steps: int
    timeout_seconds: float
    wait_minutes: float

    def __post_init__(self) -> None:
        if self.count is not None:
            require_range("actors.count", self.count, 1, MAX_ACTORS)
        if self.gpu_memory is not None:
            require_range("actors.gpu_memory", self.gpu_memory, 0.01, 1)
        require_range("actors.cpus", self.cpus, 0.01, 1024)
        if self.cpus > 1 and not self.cpus.is_integer():
            raise YtrainError(f"actors.cpus must be a whole number if above 1, not {self.cpus}")
        require_range("actors.gpus", self.gpus, 0.01 if self.gpus else 0, 1)
        require_range("actors.moves", self.moves, 1, 1_000_000)
        require_range("actors.publish_steps", self.publish_steps, 1)
        require_range("actors.timeout_seconds", self.timeout_seconds, 1)
        require_range("actors.wait_minutes", self.wait_minutes, 0.01)

    def fit(self, resources: dict[str, float]) -> int:
        """Return how many actors fit on a node with these Ray resources. None can span two GPUs."""
        by_cpus = int(resources.get("CPU", 0) / self.cpus + 1e-6)
        if not self.gpus:
            return by_cpus
        return min(by_cpus, int(resources.get("GPU", 0)) * int(1 / self.gpus + 1e-6))
