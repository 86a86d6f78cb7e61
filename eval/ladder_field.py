"""Who takes part in a ladder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ytrain.errors import YtrainError
from ytrain.eval.entrants import MAX_SIMULATIONS, Entrant, model_entrant, parse_player
from ytrain.eval.gtp_client import Dialect

MAX_PLAYERS = 100
RUN_ANCHOR = "rollout:1000"


def run_entrants(run: str | Path, simulations: int, most: int) -> list[Entrant]:
    """A run's models, from its first to its newest, thinned evenly to `most`."""
    from ytrain.model import load_model, run_snapshots

    if not 0 <= simulations <= MAX_SIMULATIONS:
        raise YtrainError(f"sims must be from 0 to {MAX_SIMULATIONS:,}, not {simulations}")
    if not 1 <= most <= MAX_PLAYERS:
        raise YtrainError(f"snapshots must be from 1 to {MAX_PLAYERS}, not {most}")
    folder = Path(run).expanduser()
    paths = run_snapshots(folder) if folder.is_dir() else []
    if not paths:
        raise YtrainError(f"{run} is not a run directory that holds a model")
    picks = np.unique(np.linspace(len(paths) - 1, 0, most).round().astype(int))
    entrants = []
    for pick in picks:
        model = load_model(paths[pick])
        entrant = model_entrant(model, paths[pick].stem, simulations)
        step = model.training.get("step")
        name = entrant.name if step is None else f"step {step}"
        entrants.append(replace(entrant, name=name, training=model.training))
    return entrants


def assemble(
    from_run: Sequence[Entrant],
    players: Sequence[str],
    anchor: str | None,
    engines: Mapping[str, Dialect] | None,
) -> tuple[list[Entrant], int]:
    """Everyone once, under a name of its own, and the anchor's place among them."""
    if len(from_run) + len(players) > MAX_PLAYERS:
        raise YtrainError(f"a ladder takes at most {MAX_PLAYERS} players")
    listed = [*from_run, *(parse_player(player, engines) for player in players)]
    if not listed:
        raise YtrainError("a ladder needs run=DIR, players=[A,B,...] or both")
    anchor = anchor or (RUN_ANCHOR if from_run else listed[0].name)
    pinned = next((e for e in listed if e.name == anchor), None) or parse_player(anchor, engines)
    field: dict[str, Entrant] = {}
    for entrant in (*listed, pinned):
        if entrant.identity not in field:
            taken = any(other.name == entrant.name for other in field.values())
            name = f"{entrant.name} ({len(field) + 1})" if taken else entrant.name
            field[entrant.identity] = replace(entrant, name=name)
    if len(field) < 2:
        raise YtrainError("a ladder needs two players that differ in weights or settings")
    return list(field.values()), list(field).index(pinned.identity)
