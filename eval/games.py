"""Play pairs of games. A batch is plain data, so it can be played here or on a Ray worker."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ytrain.eval.entrants import Entrant
from ytrain.eval.gtp_client import Concession
from ytrain.eval.openings import Openings
from ytrain.rules import BLACK, WHITE, Position

if TYPE_CHECKING:
    from ytrain.players import Player


@dataclass(frozen=True)
class Game:
    end: Position
    winner: int  # a colour
    forfeit: str | None = None  # what the loser did wrong


class Forfeit(NamedTuple):
    player: str
    pair: int  # counted from 1
    reason: str

    def __str__(self) -> str:
        return f"{self.player} forfeits a game of pair {self.pair}: it {self.reason}"


@dataclass(frozen=True)
class Pair:
    """Two games from one opening. Player `a` is Black in the first and White in the second."""

    number: int
    games: tuple[Game, Game]

    @property
    def wins(self) -> int:
        return (self.games[0].winner == BLACK) + (self.games[1].winner == WHITE)

    def seated(self, a: str, b: str) -> list[tuple[Game, tuple[str, str]]]:
        """Each game with the names of its Black and White."""
        return [(self.games[0], (a, b)), (self.games[1], (b, a))]

    def forfeits(self, a: str, b: str) -> list[Forfeit]:
        return [
            Forfeit(names[1 - game.winner], self.number + 1, game.forfeit)
            for game, names in self.seated(a, b)
            if game.forfeit
        ]


@dataclass(frozen=True)
class Batch:
    a: Entrant
    b: Entrant
    openings: Openings
    numbers: Sequence[int]


def play_batch(batch: Batch) -> list[Pair]:
    starts = [batch.openings.start(number) for number in batch.numbers]
    seeds = np.random.SeedSequence([batch.openings.seed, batch.numbers[0], 1]).generate_state(2)
    with ExitStack() as stack:
        a = stack.enter_context(batch.a.seated(int(seeds[0])))
        b = stack.enter_context(batch.b.seated(int(seeds[1])))
        if batch.a.batched and batch.b.batched:
            games = _play_together(starts, a, b)
        else:
            games = [_play_alone(start, seats) for start in starts for seats in ((a, b), (b, a))]
    return [Pair(n, (games[2 * i], games[2 * i + 1])) for i, n in enumerate(batch.numbers)]


def _play_together(starts: list[Position], a: "Player", b: "Player") -> list[Game]:
    """Each player moves in all its games at once. Player `a` is Black in the even ones."""
    positions = [start for start in starts for _ in range(2)]
    while any(position.winner is None for position in positions):
        for seat, player in enumerate((a, b)):
            turn = [
                i
                for i, p in enumerate(positions)
                if p.winner is None and p.to_move == (i + seat) % 2
            ]
            moves = player.choose_many([positions[i] for i in turn]) if turn else []
            for i, move in zip(turn, moves, strict=True):
                positions[i] = positions[i].play(move)
    return [Game(end, end.winner) for end in positions if end.winner is not None]


def _play_alone(position: Position, seats: tuple["Player", "Player"]) -> Game:
    while position.winner is None:
        try:
            position = position.play(seats[position.to_move].choose(position))
        except Concession as concession:
            return Game(position, 1 - position.to_move, concession.fault)
    return Game(position, position.winner)
