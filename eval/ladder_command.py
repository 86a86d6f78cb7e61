"""`ytrain ladder`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ytrain.eval.games import Batch, Pair
from ytrain.eval.gtp_client import Dialect
from ytrain.eval.ladder import play_ladder
from ytrain.eval.ladder_report import REPORT_NAME
from ytrain.eval.openings import Kind
from ytrain.eval.progress import display
from ytrain.files import user_path
from ytrain.hydra_options import resolve
from ytrain.option_types import build


@dataclass(frozen=True)
class LadderOptions:
    run: str | None
    players: tuple[str, ...]
    anchor: str | None
    board: tuple[str, ...]
    out: str | None
    sims: int
    snapshots: int
    pairs: int
    minutes: float | None
    openings: Kind
    swap: bool
    cluster: str
    seed: int
    json: bool
    engines: dict[str, Dialect]


def run(arguments: list[str]) -> None:
    # In a list, a board file's path may hold characters that Hydra's grammar would refuse.
    arguments = [re.sub(r"(?i)^(board=)([^[].*)", r"\1[\2]", argument) for argument in arguments]
    values = resolve("ladder", LadderOptions, arguments)
    for key in ("players", "board"):
        if isinstance(values[key], str):
            values[key] = [values[key]]
    settings = dict(vars(build(LadderOptions, values)))
    as_json = settings.pop("json")
    out = settings["out"] = user_path(settings["out"] or Path(settings["run"] or "", "ladder"))

    def on_batch(batch: Batch, pairs: list[Pair], done: int, total: int) -> None:
        for pair in pairs:
            for forfeit in pair.forfeits(batch.a.name, batch.b.name):
                progress.note(str(forfeit))
        playing = f"{batch.a.name} against {batch.b.name} on {batch.openings.board_name}"
        progress.update(done, total, playing)

    with display() as progress:
        try:
            ladder = play_ladder(**settings, on_batch=on_batch)
        except KeyboardInterrupt:
            progress.note(f"Stopped. The same command goes on from the games stored in {out}.")
            raise
    if as_json:
        print(json.dumps({**ladder.as_dict(), "report": str(out / REPORT_NAME)}))
    else:
        print(f"{ladder}\n\nPlayed {ladder.new_games:,} new games. Report: {out / REPORT_NAME}")
