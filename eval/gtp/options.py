"""This module defines the options of `ytrain gtp`, some of which a controller can change."""

from dataclasses import dataclass

from ytrain.errors import require_range
from ytrain.eval.gtp.hexgui import Cells
from ytrain.eval.gtp.protocol import MAX_NUMBER
from ytrain.players import MAX_SIMULATIONS


@dataclass(frozen=True)
class GtpOptions:
    model: str
    board: str
    sims: int | None
    seconds: float | None
    swap: bool
    swap_moves_stone: bool
    cells: Cells
    seed: int | None
    json: bool
    plugins: tuple[str, ...]

    def __post_init__(self) -> None:
        for key, most in (("sims", MAX_SIMULATIONS), ("seconds", MAX_NUMBER), ("seed", 2**63 - 1)):
            require_range(key, getattr(self, key) or 0, 0, most)
