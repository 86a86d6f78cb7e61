"""The learner's options have a module of their own, so that checking them imports no JAX."""

from dataclasses import dataclass
from typing import Any, Literal

from ytrain.errors import HUGE, require_range

Engine = Literal["auto", "kernel", "flax"]
Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class LearnerConfig:
    """These are the `learner.*` options, which conf/train.yaml describes."""

    batch: int
    optimiser: str
    optimiser_options: dict[str, Any]
    rate: float
    schedule: Literal["inverse_sqrt", "constant", "linear", "cosine"]
    warmup_steps: int
    halving_steps: int
    decay_steps: int
    final_share: float
    weight_decay: float
    average_steps: int
    losses: dict[str, float]
    device: Literal["cpu", "gpu"]
    engine: Engine
    precision: Precision
    threads: int | None
    gpu_memory: float

    def __post_init__(self) -> None:
        require_range("learner.batch", self.batch, 1, 65536)
        require_range("learner.gpu_memory", self.gpu_memory, 0.01, 1)
        require_range("learner.threads", 1 if self.threads is None else self.threads, 1, 1024)
        require_range("learner.final_share", self.final_share, 0, 1)
        for name in ("rate", "weight_decay"):
            require_range(f"learner.{name}", getattr(self, name), 0, HUGE)
        for name in ("warmup_steps", "halving_steps", "decay_steps", "average_steps"):
            require_range(f"learner.{name}", getattr(self, name), 1)
        for name, weight in self.losses.items():
            require_range(f"learner.losses.{name}", weight, 0, HUGE)
