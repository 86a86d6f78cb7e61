"""This module implements the command `ytrain ladder`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ytrain.config.options import load_options
from ytrain.eval.ladder.axes import Axis, Scale
from ytrain.eval.ladder.ladder import play_ladder
from ytrain.eval.ladder.plot import elo_chart
from ytrain.eval.ladder.report import REPORT_NAME
from ytrain.eval.ladder.standings import Standings
from ytrain.eval.match.games import Pair, Pairing
from ytrain.eval.players.engine import Dialect
from ytrain.eval.progress import display
from ytrain.eval.tracking import Tracker, WandbConfig, tracking
from ytrain.network.devices import Device, playing_on
from ytrain.system.files import user_path
from ytrain.system.process import print_result, say


@dataclass(frozen=True)
class LadderOptions:
    run: str | None
    runs: tuple[str, ...]
    axis: Axis
    scale: Scale
    baseline: str | None
    players: tuple[str, ...]
    anchor: str | None
    board: tuple[str, ...]
    out: str | None
    sims: int
    snapshots: int
    pairs: int
    minutes: float | None
    openings: str
    swap: bool
    cluster: str
    seed: int
    device: Device
    json: bool
    plugins: tuple[str, ...]
    engines: dict[str, Dialect]
    wandb: WandbConfig


def run(arguments: list[str]) -> None:
    # A list of boards may be written without its brackets.
    arguments = [re.sub(r"(?i)^(board=)([^[].*)", _as_list, argument) for argument in arguments]
    settings = dict(vars(load_options("ladder", LadderOptions, arguments)))
    as_json, _ = settings.pop("json"), settings.pop("plugins")
    wandb = settings.pop("wandb")
    out = settings["out"] = user_path(settings["out"] or Path(settings["run"] or "", "ladder"))

    def on_batch(batch: Pairing, pairs: list[Pair], done: int, total: int) -> None:
        for pair in pairs:
            for forfeit in pair.forfeits(batch.a.name, batch.b.name):
                say(str(forfeit))
        playing = f"{batch.a.name} against {batch.b.name} on {batch.openings.board_name}"
        progress.update(done, total, playing)

    with playing_on(settings.pop("device")), display() as progress:
        try:
            ladder = play_ladder(**settings, on_batch=on_batch)
        except KeyboardInterrupt:
            say(f"Stopped. The same command goes on from the games stored in {out}.")
            raise
    with tracking(wandb, out, {"anchor": ladder.boards[0].anchor}, "ladder") as tracker:
        for standings in ladder.boards if wandb.mode != "disabled" else ():
            _track(tracker, standings, ladder.scale)
    if as_json:
        print_result(json.dumps({**ladder.as_dict(), "report": str(out / REPORT_NAME)}))
    else:
        print_result(
            f"{ladder}\n\nPlayed {ladder.new_games:,} new games. Report: {out / REPORT_NAME}"
        )


def _track(tracker: Tracker, standings: Standings, scale: Scale) -> None:
    board = re.sub(r"\W+", "_", Path(standings.board).name)
    tracker.log_table(f"ratings_{board}", [rating.as_dict() for rating in standings.ratings])
    tracker.log_pictures(f"plot_{board}", [elo_chart([standings], scale).svg()])
    if standings.comparison:
        groups = standings.comparison.groups
        tracker.log_table(f"groups_{board}", [g.as_dict() | {"options": g.name} for g in groups])


def _as_list(board: re.Match[str]) -> str:
    return board[0] if user_path(board[2]).exists() else f"{board[1]}[{board[2]}]"
