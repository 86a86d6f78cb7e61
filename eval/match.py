"""A match between two players, in pairs of games with the colours exchanged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ytrain.boards import Board
from ytrain.errors import require_range
from ytrain.eval.arena import batches_of, check_engines, open_arena
from ytrain.eval.elo import Sprt, Tally, describe_elo, rounded
from ytrain.eval.entrants import Entrant, adopt, parse_player
from ytrain.eval.games import Forfeit, Pair
from ytrain.eval.gtp_client import Dialect
from ytrain.eval.openings import Kind, Openings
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
    tally: Tally = field(default_factory=Tally)
    black_wins: int = 0
    forfeits: list[Forfeit] = field(default_factory=list)
    _games_seen: set[int] = field(default_factory=set, repr=False)

    @property
    def wins(self) -> int:
        return self.tally.wins

    @property
    def games(self) -> int:
        return 2 * self.tally.pairs

    @property
    def elo(self) -> float:
        return self.tally.elo

    @property
    def elo_low(self) -> float:
        return self.tally.interval()[0]

    @property
    def elo_high(self) -> float:
        return self.tally.interval()[1]

    @property
    def distinct_games(self) -> int:
        return len(self._games_seen)

    def add(self, pair: Pair) -> None:
        self.tally = Tally(*(n + (wins == pair.wins) for wins, n in enumerate(self.tally)))
        self.forfeits += pair.forfeits(self.a, self.b)
        for game in pair.games:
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
            "forfeits": [forfeit._asdict() for forfeit in self.forfeits],
        }
        if self.sprt:
            ratio = round(self.sprt.log_ratio(self.tally), 3)
            accepted = self.sprt.accepted(self.tally)
            result["sprt"] = {**vars(self.sprt), "llr": ratio, "accepted": accepted}
        return result

    def __repr__(self) -> str:
        score = f"{self.a} won {self.wins} of {self.games} games against {self.b} on {self.board}"
        return f"{score}: {describe_elo(self.elo, *self.tally.interval())}" if self.games else score


def play_match(
    a: "str | Player | Entrant",
    b: "str | Player | Entrant",
    board: str | Board = "triangle:9",
    pairs: int = 20,
    *,
    openings: Kind = "balanced",
    swap: bool = False,
    seed: int = 0,
    cluster: str = "inline",
    sprt: Sprt | None = None,
    engines: Mapping[str, Dialect] | None = None,
    on_pair: Callable[[Match, Pair], None] | None = None,
) -> Match:
    """Play `a` against `b`. Each is a player, or its name as in "ginny:64" or "rollout:1000"."""
    require_range("pairs", pairs, 1, MAX_PAIRS)
    starts = Openings.on(board, openings, swap, seed)
    first, second = _enter(a, engines), _enter(b, engines)
    check_engines((first, second), starts)
    match = Match(first.name, second.name, starts.board_name, sprt)
    with open_arena(cluster) as arena:
        results = arena.play(batches_of(first, second, starts, range(pairs)))
        for _, played in results:
            for pair in played:
                match.add(pair)
                if on_pair:
                    on_pair(match, pair)
            if sprt and sprt.accepted(match.tally):
                break
        results.close()
    return match


def _enter(player: "str | Player | Entrant", engines: Mapping[str, Dialect] | None) -> Entrant:
    if isinstance(player, str):
        return parse_player(player, engines)
    return player if isinstance(player, Entrant) else adopt(player)
