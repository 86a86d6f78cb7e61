"""A match between two players, in pairs of games with the colours exchanged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from ytrain.boards import Board
from ytrain.errors import require_range
from ytrain.eval.match.arena import batches_of, check_engines, open_arena
from ytrain.eval.match.games import Forfeit, OnGame, Pair
from ytrain.eval.match.openings import Openings
from ytrain.eval.players.engine import Dialect
from ytrain.eval.players.entrants import Entrant, enter
from ytrain.eval.ratings.elo import PairCounts, Sprt, describe_elo, rounded
from ytrain.rules import BLACK

if TYPE_CHECKING:
    from ytrain.players import Player

MAX_PAIRS = 1_000_000


@dataclass
class Match:
    """A result from the side of `a`. After a clean sweep one end of the interval is infinite."""

    a: str
    b: str
    board: str
    sprt: Sprt | None = None
    tally: PairCounts = field(default_factory=PairCounts)
    distinct: PairCounts = field(default_factory=PairCounts)  # a repeated pair is no evidence
    unforfeited: PairCounts = field(default_factory=PairCounts)  # of those, the ones played out
    thinking: tuple[list[float], list[float]] = field(default_factory=lambda: ([], []))
    black_wins: int = 0
    forfeits: list[Forfeit] = field(default_factory=list)
    _pairs_seen: set[int] = field(default_factory=set, repr=False)
    _games_seen: set[int] = field(default_factory=set, repr=False)

    @property
    def wins(self) -> int:
        return self.tally.wins

    @property
    def games(self) -> int:
        return 2 * self.tally.pairs

    @property
    def elo(self) -> float:
        return self.distinct.elo

    @property
    def elo_low(self) -> float:
        return self.distinct.interval()[0]

    @property
    def elo_high(self) -> float:
        return self.distinct.interval()[1]

    @property
    def distinct_games(self) -> int:
        return len(self._games_seen)

    @property
    def seconds_per_move(self) -> dict[str, float] | None:
        """What each side really took. Games in a batch are not timed."""
        if not all(self.thinking):
            return None
        return {side: round(fmean(s), 4) for side, s in zip("ab", self.thinking, strict=True)}

    @property
    def warnings(self) -> list[str]:
        notes = []
        if self.distinct.pairs < self.tally.pairs:
            notes.append(
                f"Pairs were repeated. Elo, its interval and any test rest on the"
                f" {self.distinct.pairs} distinct among {self.tally.pairs}."
            )
        if self.forfeits and self._verdict(self.unforfeited) != self._verdict(self.distinct):
            kept = self.unforfeited
            notes.append(
                f"Forfeits decide this result. In the pairs without one, {self.a} won"
                f" {kept.wins} of {2 * kept.pairs} games."
            )
        return notes

    def _verdict(self, counts: PairCounts) -> object:
        """Who leads, whether that is sure, and what the test accepts."""
        if not counts.pairs:
            return None
        signs = np.sign([counts.elo, *counts.interval()]).tolist()
        return signs, self.sprt and self.sprt.accepted(counts)

    def add(self, pair: Pair) -> None:
        forfeits = pair.forfeits(self.a, self.b)
        self.tally, self.forfeits = self.tally.plus(pair.wins), self.forfeits + forfeits
        if pair.fingerprint not in self._pairs_seen:
            self._pairs_seen.add(pair.fingerprint)
            self.distinct = self.distinct.plus(pair.wins)
            self.unforfeited = self.unforfeited if forfeits else self.unforfeited.plus(pair.wins)
        for index, game in enumerate(pair.games):
            for seat, seconds in enumerate(self.thinking):
                seconds += game.thinking[(seat + index) % 2]
            self.black_wins += game.winner == BLACK
            self._games_seen.add(hash((game.end.board.name, game.end.moves)))

    def as_dict(self) -> dict[str, Any]:
        """Plain JSON, where an infinite end is null."""
        result = {
            "a": self.a,
            "b": self.b,
            "board": self.board,
            "wins": self.wins,
            "games": self.games,
            **{key: rounded(getattr(self, key)) for key in ("elo", "elo_low", "elo_high")},
            "pairs": self.tally.pairs,
            **{f"pairs_{outcome}": count for outcome, count in self.tally._asdict().items()},
            "black_wins": self.black_wins,
            "distinct_games": self.distinct_games,
            "distinct_pairs": self.distinct.pairs,
            "seconds_per_move": self.seconds_per_move,
            "warnings": self.warnings,
            "forfeits": [forfeit._asdict() for forfeit in self.forfeits],
        }
        if self.sprt:
            ratio = round(self.sprt.log_ratio(self.distinct), 3)
            accepted = self.sprt.accepted(self.distinct)
            result["sprt"] = {**vars(self.sprt), "llr": ratio, "accepted": accepted}
        return result

    def __repr__(self) -> str:
        score = f"{self.a} won {self.wins} of {self.games} games against {self.b} on {self.board}"
        return (
            f"{score}: {describe_elo(self.elo, *self.distinct.interval())}" if self.games else score
        )


def play_match(
    a: "str | Player | Entrant",
    b: "str | Player | Entrant",
    board: str | Board = "triangle:9",
    pairs: int = 20,
    *,
    openings: str = "balanced",
    swap: bool = False,
    seed: int = 0,
    cluster: str = "inline",
    sprt: Sprt | None = None,
    engines: Mapping[str, Dialect] | None = None,
    on_pair: Callable[[Match, Pair], None] | None = None,
    on_game: OnGame | None = None,
) -> Match:
    """Play `a` against `b`. Each is a player, or its name as in "ginny:64" or "rollout:1000"."""
    require_range("pairs", pairs, 1, MAX_PAIRS)
    starts = Openings.on(board, openings, swap, seed)
    first, second = enter(a, engines), enter(b, engines)
    check_engines((first, second), starts)
    match = Match(first.name, second.name, starts.board_name, sprt)
    with open_arena(cluster) as arena:
        results = arena.play(batches_of(first, second, starts, range(pairs)), on_game)
        for _, played in results:
            for pair in played:
                match.add(pair)
                if on_pair:
                    on_pair(match, pair)
            if sprt and sprt.accepted(match.distinct):
                break
        results.close()
    return match
