"""This module plays pairs of games in batches.

A batch (a `Pairing`) is plain data, so it can be sent to a Ray worker.
"""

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
    winner: int  # the winner's colour
    forfeit: str | None = None  # what the loser did wrong, if the game was forfeited
    # These are the seconds that each colour took for each move. Batched games are not timed.
    thinking: tuple[Sequence[float], Sequence[float]] = ((), ())


class Forfeit(NamedTuple):
    player: str
    pair: int  # the pair's number, counted from 1
    reason: str

    def __str__(self) -> str:
        return f"{self.player} forfeits a game of pair {self.pair}: it {self.reason}"


@dataclass(frozen=True)
class Pair:
    """A pair is two games from one opening. Player `a` is Black in the first, and then White."""

    number: int
    games: tuple[GameResult, GameResult]

    @property
    def wins(self) -> int:
        """Return the number of games that player `a` won, from 0 to 2."""
        return (self.games[0].winner == BLACK) + (self.games[1].winner == WHITE)

    @property
    def fingerprint(self) -> int:
        """Return a hash that is the same for two pairs that have the same boards and moves."""
        return hash(tuple((game.end.board.name, game.end.moves) for game in self.games))

    def seated(self, a: str, b: str) -> list[tuple[GameResult, tuple[str, str]]]:
        """Return each game together with the names of its Black and White players."""
        return [(self.games[0], (a, b)), (self.games[1], (b, a))]

    def forfeits(self, a: str, b: str) -> list[Forfeit]:
        return [
            Forfeit(names[1 - game.winner], self.number + 1, game.forfeit)
            for game, names in self.seated(a, b)
            if game.forfeit
        ]


@dataclass(frozen=True)
class Pairing:
    """A pairing is a batch of pairs for two entrants to play. `numbers` picks their openings."""

    a: Entrant
    b: Entrant
    openings: Openings
    numbers: Sequence[int]


# This callback gets each finished game, and the names of its Black and White players.
OnGame = Callable[[GameResult, tuple[str, str]], None]


def play_batch(batch: Pairing, on_game: OnGame | None = None) -> list[Pair]:
    """Play both games of every pair in the batch. Player `a` is Black in the first of each."""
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
    """Play all the games side by side, and yield each one's index and result as it ends.

    A player chooses its moves for all the games in one call, so that a network can evaluate them as
    a batch. The first player is Black in the games that have an even index.
    """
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
    """Play the games one after another, and yield each one's index and result."""
    for index, start in enumerate(starts):
        yield index, _play_alone(start, players[::-1] if index % 2 else players)


def _play_alone(position: Position, seats: Sequence["Player"]) -> GameResult:
    """Play one game and time its moves. `seats` holds Black's player and then White's."""
    thinking: tuple[list[float], list[float]] = ([], [])
    while position.winner is None:
        player, began = seats[position.to_move], time.monotonic()
        try:
            move = player.choose(position)
        except Concession as concession:
            return GameResult(position, 1 - position.to_move, concession.fault, thinking)
        # A GTP engine's thinking time leaves out starting it and sending it the moves.
        took = player.took if isinstance(player, EnginePlayer) else time.monotonic() - began
        thinking[position.to_move].append(took)
        position = position.play(move)
    return GameResult(position, position.winner, None, thinking)
