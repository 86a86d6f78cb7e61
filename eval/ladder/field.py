"""Who takes part in a ladder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ytrain.errors import YtrainError
from ytrain.eval.players.engine import Dialect
from ytrain.eval.players.entrants import Entrant, enter
from ytrain.players import Player

MAX_PLAYERS = 100
RUN_ANCHOR = "rollout:1000"


class Field(NamedTuple):
    entrants: list[Entrant]
    anchor: int
    aliases: dict[str, str]  # names that stand for a player that is entered under another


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
        raise YtrainError("a ladder needs run=DIR, runs=[A,B,...] or players=[A,B,...]")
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
