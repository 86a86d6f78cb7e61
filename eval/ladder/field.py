"""Who takes part in a ladder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ytrain.errors import YtrainError, require_range
from ytrain.eval.players.engine import Dialect
from ytrain.eval.players.entrants import MAX_SIMULATIONS, Entrant, enter, model_entrant
from ytrain.model import NEWEST, DamagedModel, load_model, run_snapshots
from ytrain.players import Player
from ytrain.system.files import user_path
from ytrain.system.process import say

MAX_PLAYERS = 100
RUN_ANCHOR = "rollout:1000"


class Field(NamedTuple):
    entrants: list[Entrant]
    anchor: int
    aliases: dict[str, str]  # names that stand for a player that is entered under another


def run_entrants(run: str | Path, simulations: int, most: int) -> list[Entrant]:
    """Up to `most` of a run's models, oldest first."""
    require_range("sims", simulations, 0, MAX_SIMULATIONS)
    require_range("snapshots", most, 1, MAX_PLAYERS)
    folder = user_path(run)
    # A run that is under way may have saved since its last snapshot.
    paths = [*run_snapshots(folder), folder / NEWEST] if folder.is_dir() else []
    steps: dict[int, Path] = {}
    for path in filter(Path.is_file, paths):
        try:
            steps.setdefault(load_model(path).training.get("step", 0), path)
        except DamagedModel as error:
            say(f"Left out of the ladder, as {error}.")
    if not steps:
        raise YtrainError(f"{run} is not a run directory that holds a model")
    entrants, paths = [], [steps[step] for step in sorted(steps)]
    for path in (paths[pick] for pick in spread(len(paths), most)):
        model = load_model(path)
        entrant, step = model_entrant(model, path.stem, simulations), model.training.get("step")
        name = entrant.name if step is None else f"step-{step}"
        minutes = model.training.get("total_minutes", model.training.get("minutes"))
        entrants.append(replace(entrant, name=name, minutes=minutes, step=step))
    return entrants


def spread(count: int, most: int) -> list[int]:
    """Places in a series: the last, the first, and then multiples of ever smaller powers of two.

    Most stay chosen as the series grows, so a later ladder on the same run can use stored games.
    Early places win ties, since strength changes fastest there.
    """
    between = sorted(range(1, count - 1), key=lambda i: -min(i & -i, count - 1 - i))
    return sorted({*[count - 1, 0, *between][:most]})


def assemble(
    from_run: Sequence[Entrant],
    players: Sequence[str | Player],
    anchor: str | Player | None,
    engines: Mapping[str, Dialect] | None,
) -> Field:
    """Everyone once, under a name of its own."""
    if len(from_run) + len(players) > MAX_PLAYERS:
        raise YtrainError(f"a ladder takes at most {MAX_PLAYERS} players")
    listed = [*from_run, *(enter(player, engines) for player in players)]
    if not listed:
        raise YtrainError("a ladder needs run=DIR, players=[A,B,...] or both")
    anchor = anchor or (RUN_ANCHOR if from_run else listed[0].name)
    pinned = next((e for e in listed if e.name == anchor), None) or enter(anchor, engines)
    field: dict[str, Entrant] = {}
    for entrant in (*listed, pinned):
        if entrant.identity not in field:
            taken = any(other.name == entrant.name for other in field.values())
            name = f"{entrant.name} ({len(field) + 1})" if taken else entrant.name
            field[entrant.identity] = replace(entrant, name=name)
    if len(field) < 2:
        raise YtrainError("a ladder needs two players that differ in weights or settings")
    kept = {entrant.name for entrant in field.values()}
    aliases = {e.name: field[e.identity].name for e in (*listed, pinned) if e.name not in kept}
    return Field(list(field.values()), list(field).index(pinned.identity), aliases)
