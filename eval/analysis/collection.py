"""This module gathers statistics on games, players and openings over a collection of reviews.

Only a short summary (a `GameRow`) is kept for each game, so a large collection takes little memory.
"""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from ytrain.eval.analysis.findings import VERSION, Review, ReviewedMove, rounded
from ytrain.eval.analysis.grades import Grade, Phase
from ytrain.eval.analysis.sources import Origin
from ytrain.rules import BLACK, COLOUR_NAMES, EMPTY, WHITE

PHASES: tuple[Phase, ...] = get_args(Phase)
OPENINGS, REPLIES = 10, 3  # how many of the commonest first moves, and replies to each, are listed


@dataclass
class Results:
    games: int = 0
    wins: int = 0
    losses: int = 0

    def add(self, colour: int, winner: int | None) -> None:
        self.games += 1
        self.wins += winner == colour
        self.losses += winner == 1 - colour


@dataclass
class Tally:
    """A tally counts the grades of a set of moves, and sums their scores to give an accuracy."""

    grades: Counter[Grade] = field(default_factory=Counter)
    scored: int = 0
    total_score: float = 0.0

    def add(self, move: ReviewedMove) -> None:
        self.grades[move.grade] += 1
        if move.score is not None:
            self.scored += 1
            self.total_score += move.score

    @property
    def accuracy(self) -> float | None:
        return self.total_score / self.scored if self.scored else None

    @property
    def mistakes(self) -> int:
        return self.grades["mistake"] + self.grades["blunder"]

    def as_dict(self) -> dict[str, Any]:
        return {
            "moves": self.grades.total(),
            "scored_moves": self.scored,
            "accuracy": rounded(self.accuracy),
            "mistakes": self.mistakes,
            "grades": {grade: self.grades[grade] for grade in get_args(Grade)},
        }


@dataclass
class Player:
    name: str
    results: Results = field(default_factory=Results)
    overall: Tally = field(default_factory=Tally)
    phases: dict[Phase, Tally] = field(default_factory=lambda: {each: Tally() for each in PHASES})

    def as_dict(self) -> dict[str, Any]:
        phases = {name: tally.as_dict() for name, tally in self.phases.items()}
        return {
            "name": self.name,
            **asdict(self.results),
            **self.overall.as_dict(),
            "phases": phases,
        }


@dataclass
class Opening:
    """An opening is a first move, with the results of the games that began with it.

    The results are those of the player who made the move, whatever colour a swap left them with.
    """

    board: str
    move: str
    results: Results = field(default_factory=Results)
    replies: dict[str, Results] = field(default_factory=dict)

    @property
    def common_replies(self) -> list[tuple[str, Results]]:
        return sorted(self.replies.items(), key=lambda reply: -reply[1].games)[:REPLIES]

    def as_dict(self) -> dict[str, Any]:
        replies = [{"move": move, **asdict(results)} for move, results in self.common_replies]
        return {"board": self.board, "move": self.move, **asdict(self.results), "replies": replies}


@dataclass(frozen=True)
class GameRow:
    """This is the summary of one reviewed game, as the collection's table shows it."""

    origin: Origin
    board: str
    players: tuple[str, str]
    winner: int | None
    moves: int
    accuracies: tuple[float | None, float | None]
    lost_by: tuple[int, str] | None  # the number and name of the last move blamed for the loss
    report: str | None  # the URL of the game's own report, relative to the collection's page


class Collection:
    """A collection accumulates reviews. `skipped` lists each unreadable game with its error."""

    def __init__(self, simulations: int, skipped: list[tuple[Origin, str]]) -> None:
        self.simulations, self.skipped = simulations, skipped
        self.games: list[GameRow] = []
        self.complete = False
        self._players: dict[str, Player] = {}
        self._openings: dict[tuple[str, str], Opening] = {}

    def add(self, origin: Origin, review: Review, report: str | None) -> None:
        record = review.record
        names, accuracies = (record.black, record.white), (review.accuracy(0), review.accuracy(1))
        lost_by = next(((move.number, move.name) for move in review.losing_moves[::-1]), None)
        self.games.append(
            GameRow(
                origin,
                review.board_name,
                names,
                record.winner,
                len(review.moves),
                accuracies,
                lost_by,
                report,
            )
        )
        for colour in (BLACK, WHITE):
            name = names[colour] or f"({COLOUR_NAMES[colour].capitalize()}, unnamed)"
            player = self._players.setdefault(name, Player(name))
            player.results.add(colour, record.winner)
            for move in review.moves_of(colour):
                player.overall.add(move)
                player.phases[move.phase].add(move)
        if review.moves and (review.start.position.stones == EMPTY).all():
            self._add_opening(review)

    def _add_opening(self, review: Review) -> None:
        first, key = review.moves[0], (review.board_name, review.moves[0].name)
        opening = self._openings.setdefault(key, Opening(*key))
        replies = (opening.replies.setdefault(move.name, Results()) for move in review.moves[1:2])
        for results in (opening.results, *replies):
            results.add(review.final_colour(first), review.record.winner)

    @property
    def players(self) -> list[Player]:
        return sorted(self._players.values(), key=lambda player: -player.results.games)

    @property
    def openings(self) -> list[Opening]:
        return sorted(self._openings.values(), key=lambda each: -each.results.games)[:OPENINGS]

    def as_dict(self) -> dict[str, Any]:
        """Return the collection's JSON without the key `games`, which is streamed separately."""
        return {
            "version": VERSION,
            "simulations": self.simulations,
            "complete": self.complete,
            "players": [player.as_dict() for player in self.players],
            "openings": [opening.as_dict() for opening in self.openings],
            "skipped": [{**asdict(origin), "error": cause} for origin, cause in self.skipped],
        }
