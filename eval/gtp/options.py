"""This module defines the options of `ytrain gtp`, some of which a controller can change."""

from dataclasses import dataclass
from typing import Annotated

from ytrain.config.ranges import within
from ytrain.eval.gtp.hexgui import Cells
from ytrain.eval.gtp.protocol import MAX_NUMBER
from ytrain.players import MAX_SIMULATIONS


@dataclass(frozen=True)
class GtpOptions:
    model: str
    board: str
    sims: Annotated[int, within(0, MAX_SIMULATIONS)] | None
    seconds: Annotated[float, within(0, MAX_NUMBER)] | None
    swap: bool
    swap_moves_stone: bool
    cells: Cells
    seed: Annotated[int, within(0, 2**63 - 1)] | None
    json: bool
    plugins: tuple[str, ...]
