"""This module plays a match between two players, in pairs of games with the colours exchanged."""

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
    """A match holds the results of the pairs played so far, from the point of view of player `a`.

    The Elo gap, its interval and the sequential test count a pair only once if it was repeated move
    for move, since a repeat is no new evidence.

    Attributes:
        a: The name of the player from whose side the results are given.
        b: The name of the opponent.
        board: The name of the board.
        wins: The number of games that `a` won.
        games: The number of games played.
        elo: The estimated Elo of `a` minus that of `b`. If one player won every game, the
            estimate is made as if the other had won half a game.
        elo_low: The lower end of the 95% interval, which is -inf if `a` lost every game.
        elo_high: The upper end of the 95% interval, which is inf if `a` won every game.
        sprt: The sequential test that may stop the match early, or None.
        tally: The numbers of pairs that `a` lost, split and won.
        distinct: The same counts without repeated pairs.
        unforfeited: The counts of the distinct pairs in which no game was forfeited.
        thinking: The seconds that `a` and `b` took for each timed move.
        black_wins: The number of games that Black won.
        forfeits: The forfeited games, each with `player`, `pair` and `reason`.

    Example:
        >>> match = ytrain.play_match("rollout:8", "random", "triangle:4", pairs=2)
        >>> match.a, match.b, match.tally.pairs
        ('rollout:8', 'random', 2)
    """

    a: str
    b: str
    board: str
    sprt: Sprt | None = None
    tally: PairCounts = field(default_factory=PairCounts)
    distinct: PairCounts = field(default_factory=PairCounts)
    unforfeited: PairCounts = field(default_factory=PairCounts)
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
        """Return the number of different games, told apart by their boards and moves."""
        return len(self._games_seen)

    @property
    def seconds_per_move(self) -> dict[str, float] | None:
        """Return the mean time that "a" and "b" took for a move, or None if either is unknown.

        Games that are played side by side in a batch are not timed.
        """
        if not all(self.thinking):
            return None
        return {side: round(fmean(s), 4) for side, s in zip("ab", self.thinking, strict=True)}

    @property
    def warnings(self) -> list[str]:
        """Return a warning if pairs were repeated, and one if forfeits decide the result."""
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
        """Summarise who leads, whether the lead is significant, and what the SPRT accepts."""
        if not counts.pairs:
            return None
        signs = np.sign([counts.elo, *counts.interval()]).tolist()
        return signs, self.sprt and self.sprt.accepted(counts)

    def add(self, pair: Pair) -> None:
        """Add a finished pair to the results."""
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
        """Return the result as `ytrain match json=true` prints it.

        Returns:
            A dict of plain JSON values, in which an infinite end of the interval is None.
                docs/ladders.md lists its keys.
        """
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
    """Play a match between `a` and `b`, as `ytrain match` does.

    The match is played in pairs. The two games of a pair share a board and an opening, with the
    colours exchanged.

    Args:
        a: The player from whose side the result is given. It is a name such as "ginny:64" or
            "rollout:1000", a `Ginny`, or any object with a `choose(position)` method.
        b: The opponent, in any of the same forms.
        board: A `Board`, or a board's name or file. A Mudcrack name without a seed, such as
            "mudcrack:120", gives each pair a fresh board.
        pairs: The number of pairs to play, from 1 to 1,000,000.
        openings: Where each pair starts: "balanced" (random stones that leave the game even, as
            judged by a search with random rollouts), "balanced:MODEL" (the same, judged by a
            model), "random" (one random stone), "none" (the empty board), or the path of a file of
            openings.
        swap: Whether to play under the pie rule.
        seed: The seed of the openings, of fresh boards, and of the random choices of any player
            that is given by name.
        cluster: Where to play: "inline" (this process), "local" (every core, through Ray) or a Ray
            address.
        sprt: A sequential test that stops the match early once it accepts a hypothesis.
        engines: The outside GTP engines that `a` and `b` may name, keyed by those names.
        on_pair: A function that is called after each pair, with the match so far and that pair.
        on_game: A function that is called after each game, with its result and a tuple of the names
            of Black and White.

    Returns:
        A `Match`, which has `wins`, `games`, `elo`, `elo_low`, `elo_high` and `as_dict()`.

    Raises:
        YtrainError: If a player, the board or the openings cannot be read, a number is out of
            range, or an outside GTP engine cannot start or cannot play on the board.

    Example:
        >>> match = ytrain.play_match("rollout:8", "random", "triangle:4", pairs=2)
        >>> match.games
        4
        >>> match.elo_low < match.elo_high
        True
    """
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
