"""This module defines the learner's options, which can be checked without importing JAX."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from ytrain.config.ranges import Amount, Positive, Share, within

Engine = Literal["auto", "kernel", "flax"]
Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class LearnerConfig:
    """These are the `learner.*` options, which conf/train.yaml describes."""

    batch: Annotated[int, within(1, 65536)]
    optimiser: str
    optimiser_options: dict[str, Any]
    rate: Amount
    schedule: Literal["inverse_sqrt", "constant", "linear", "cosine"]
    warmup_steps: Positive
    halving_steps: Positive
    decay_steps: Positive
    final_share: Share
    weight_decay: Amount
    average_steps: Positive
    losses: dict[str, Amount]
    device: Literal["cpu", "gpu"]
    engine: Engine
    precision: Precision
    threads: Annotated[int, within(1, 1024)] | None
    gpu_memory: Annotated[float, within(0.01, 1)]
