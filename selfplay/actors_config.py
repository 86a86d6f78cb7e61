"""How many Ray actors play, and on what. Apart from the pool, so that reading it imports no Ray."""

from dataclasses import dataclass

from ytrain.errors import require_range


@dataclass(frozen=True)
class ActorsConfig:
    count: int | None
    moves: int
    publish_steps: int

    def __post_init__(self) -> None:
        require_range("actors.count", 1 if self.count is None else self.count, 1)
        require_range("actors.moves", self.moves, 1)
        require_range("actors.publish_steps", self.publish_steps, 1)
