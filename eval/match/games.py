"""Play pairs of games. A batch is plain data, so it can be played here or on a Ray worker."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ytrain.eval.match.openings import Openings
from ytrain.eval.players.engine import Concession, EnginePlayer
from ytrain.eval.players.entrants import Entrant
from ytrain.rules import BLACK, WHITE, Position

if TYPE_CHECKING:
    from ytrain.players import Player


@dataclass(frozen=True)
class GameResult:
    end: Position
    winner: int  # a colour
    forfeit: str | None = None  # what the loser did wrong
    thinking: tuple[Sequence[float], Sequence[float]] = ((), ())  # each colour's timed moves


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
    games: tuple[GameResult, GameResult]

    @property
    def wins(self) -> int:
        return (self.games[0].winner == BLACK) + (self.games[1].winner == WHITE)

    @property
    def fingerprint(self) -> int:
        """The same for a pair that repeats another, move for move."""
        return hash(tuple((game.end.board.name, game.end.moves) for game in self.games))

    def seated(self, a: str, b: str) -> list[tuple[GameResult, tuple[str, str]]]:
        """Each game with the names of its Black and White."""
        return [(self.games[0], (a, b)), (self.games[1], (b, a))]

    def forfeits(self, a: str, b: str) -> list[Forfeit]:
        return [
            Forfeit(names[1 - game.winner], self.number + 1, game.forfeit)
            for game, names in self.seated(a, b)
            if game.forfeit
        ]


@dataclass(frozen=True)
class Pairing:
    a: Entrant
    b: Entrant
    openings: Openings
    numbers: Sequence[int]


OnGame = Callable[[GameResult, tuple[str, str]], None]  # with the names of its Black and White


def play_batch(batch: Pairing, on_game: OnGame | None = None) -> list[Pair]:
    """Player `a` is Black in the even games."""
    starts = [start for number in batch.numbers for start in [batch.openings.start(number)] * 2]
    seeds = np.random.SeedSequence([batch.openings.seed, batch.numbers[0], 1]).generate_state(2)
    names, games = (batch.a.name, batch.b.name), {}
    with ExitStack() as stack:
        a = stack.enter_context(batch.a.seated(int(seeds[0])))
        b = stack.enter_context(batch.b.seated(int(seeds[1])))
        play = _play_together if batch.a.batched and batch.b.batched else _play_in_turn
        for index, games[index] in play(starts, (a, b)):
            if on_game:
                on_game(games[index], (names[index % 2], names[1 - index % 2]))
    return [Pair(n, (games[2 * i], games[2 * i + 1])) for i, n in enumerate(batch.numbers)]


def _play_together(
    starts: list[Position], players: Sequence["Player"]
) -> Iterator[tuple[int, GameResult]]:
    """Each player moves in all its games at once. Games are yielded as they end."""
    positions = dict(enumerate(starts))
    while positions:
        for seat, player in enumerate(players):
            turn = [i for i, position in positions.items() if position.to_move == (i + seat) % 2]
            moves = player.choose_many([positions[i] for i in turn]) if turn else []
            for i, move in zip(turn, moves, strict=True):
                positions[i] = positions[i].play(move)
                if (winner := positions[i].winner) is not None:
                    yield i, GameResult(positions.pop(i), winner)


def _play_in_turn(
    starts: list[Position], players: Sequence["Player"]
) -> Iterator[tuple[int, GameResult]]:
    for index, start in enumerate(starts):
        yield index, _play_alone(start, players[::-1] if index % 2 else players)


def _play_alone(position: Position, seats: Sequence["Player"]) -> GameResult:
    thinking: tuple[list[float], list[float]] = ([], [])
    while position.winner is None:
        player, began = seats[position.to_move], time.monotonic()
        try:
            move = player.choose(position)
        except Concession as concession:
            return GameResult(position, 1 - position.to_move, concession.fault, thinking)
        # Starting an engine and telling it the moves are no thought of its own.
        took = player.took if isinstance(player, EnginePlayer) else time.monotonic() - began
        thinking[position.to_move].append(took)
        position = position.play(move)
    return GameResult(position, position.winner, None, thinking)
