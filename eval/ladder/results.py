"""This module decides which of a ladder's stored pairs count, and adds them up."""

import json
from collections.abc import Sequence

import numpy as np

from ytrain.eval.players.entrants import Entrant
from ytrain.eval.ratings.bradley_terry import Tallies


class Results:
    """These are the totals of the stored pairs of games among some players (the entrants).

    `identities` gives the key under which each entrant's games are stored.
    """

    def __init__(self, entrants: Sequence[Entrant], identities: Sequence[str]) -> None:
        self._entrants, count = entrants, len(entrants)
        self._index = {identity: i for i, identity in enumerate(identities)}
        self._seen: set[int] = set()
        self.played: Tallies = np.zeros((count, count, 3), int)
        self.distinct: Tallies = self.played.copy()  # the same totals, without repeated pairs
        self.forfeits, self.last_number = [0] * count, -1

    def add(self, a: str, b: str, wins: int, by_a: int, by_b: int, text: str) -> None:
        if a not in self._index or b not in self._index:
            return
        seats, games = (self._index[a], self._index[b]), json.loads(text)
        if (by_a or by_b) and any(self._is_forgiven(seats, *game) for game in enumerate(games)):
            return
        played = zip(seats, ((game["board"], game["moves"]) for game in games), strict=True)
        fingerprint = hash(frozenset(played))
        for tallies in [self.played] + [self.distinct] * (fingerprint not in self._seen):
            tallies[*seats, wins] += 1
            tallies[*seats[::-1], 2 - wins] += 1
        self._seen.add(fingerprint)
        self.forfeits[seats[0]] += by_a
        self.forfeits[seats[1]] += by_b

    def _is_forgiven(self, seats: tuple[int, int], number: int, game: dict[str, str]) -> bool:
        """Return whether a GTP engine lost this game under a shorter time-out than it now has."""
        engine = self._entrants[seats[(number + (game["winner"] == "black")) % 2]].engine
        return bool(game["forfeit"] and engine and engine.is_given_longer(game["forfeit"]))
