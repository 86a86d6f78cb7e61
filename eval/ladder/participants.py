"""This module decides who takes part in a ladder, and which player is its anchor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ytrain.errors import YtrainError
from ytrain.eval.players.engine import Dialect
from ytrain.eval.players.entrants import Entrant, enter
from ytrain.players import Player

MAX_PLAYERS = 100
RUN_ANCHOR = "rollout:1000"


class Participants(NamedTuple):
    """These are a ladder's players. `anchor` is the index of the one whose Elo is fixed at 0."""

    entrants: list[Entrant]
    anchor: int
    # If a player was listed under several names, this maps each dropped name to the one kept.
    aliases: dict[str, str]

    def place(self, player: Entrant) -> int:
        """Return a player's index among the entrants."""
        return [entrant.identity for entrant in self.entrants].index(player.identity)


def assemble(
    from_run: Sequence[Entrant],
    players: Sequence[str | Player],
    anchor: str | Player | None,
    engines: Mapping[str, Dialect] | None,
) -> Participants:
    """Combine the runs' snapshots, the other players and the anchor into one list.

    A player that is listed twice is entered once, and different players that share a name are given
    distinct names.
    """
    if len(from_run) + len(players) > MAX_PLAYERS:
        raise YtrainError(f"a ladder takes at most {MAX_PLAYERS} players")
    listed = [*from_run, *(enter(player, engines) for player in players)]
    if not listed:
        raise YtrainError("a ladder needs run=DIR, runs=[A,B,...] or players=[A,B,...]")
    anchor = anchor or (RUN_ANCHOR if from_run else listed[0].name)
    pinned = next((e for e in listed if e.name == anchor), None) or enter(anchor, engines)
    participants: dict[str, Entrant] = {}
    for entrant in (*listed, pinned):
        if entrant.identity not in participants:
            taken = any(other.name == entrant.name for other in participants.values())
            name = f"{entrant.name} ({len(participants) + 1})" if taken else entrant.name
            participants[entrant.identity] = replace(entrant, name=name)
    if len(participants) < 2:
        raise YtrainError("a ladder needs two players that differ in weights or settings")
    kept = {entrant.name for entrant in participants.values()}
    aliases = {
        e.name: participants[e.identity].name for e in (*listed, pinned) if e.name not in kept
    }
    return Participants(
        list(participants.values()), list(participants).index(pinned.identity), aliases
    )
