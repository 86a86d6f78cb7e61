"""The learner's options. Apart from the learner, so that checking them imports no JAX."""

from dataclasses import dataclass
from typing import Literal

from ytrain.errors import YtrainError, require_range
from ytrain.network.targets import LossWeights


@dataclass(frozen=True)
class LearnerConfig:
    batch: int
    rate: float
    warmup_steps: int
    halving_steps: int
    weight_decay: float
    average_steps: int
    losses: LossWeights
    device: Literal["cpu", "gpu"]
    engine: Literal["auto", "kernel", "flax"]
    threads: int | None
    gpu_memory: float

    def __post_init__(self) -> None:
        require_range("learner.batch", self.batch, 1, 65536)
        require_range("learner.gpu_memory", self.gpu_memory, 0.01, 1)
        require_range("learner.threads", 1 if self.threads is None else self.threads, 1, 1024)
        for name in ("rate", "weight_decay"):
            require_range(f"learner.{name}", getattr(self, name), 0)
        for name in ("warmup_steps", "halving_steps", "average_steps"):
            require_range(f"learner.{name}", getattr(self, name), 1)
        for name, weight in vars(self.losses).items():
            require_range(f"learner.losses.{name}", weight, 0)
        if self.device == "gpu" and self.engine == "kernel":
            raise YtrainError("learner.engine=kernel runs only on learner.device=cpu")
