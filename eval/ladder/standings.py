"""This module holds a ladder's ratings on one board, and the wording that all its reports share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ytrain.eval.ladder.axes import AXES, Axis
from ytrain.eval.ladder.comparison import Comparison
from ytrain.eval.ladder.results import Results
from ytrain.eval.match.openings import Openings
from ytrain.eval.players.entrants import Entrant
from ytrain.eval.ratings.bradley_terry import fit, wins_of
from ytrain.eval.ratings.elo import rounded
from ytrain.search.puct import SEARCH_VERSION

Status = Literal["anchor", "rated", "lower bound", "upper bound", "disconnected"]


@dataclass(frozen=True)
class Rating:
    """A rating is one player's result on one board, in Elo against the anchor (rated 0).

    Attributes:
        player: The player's name.
        identity: The key under which the player's games are stored.
        minutes: A model's training time, or None for other players.
        step: A model's training step, or None for other players.
        status: "anchor", "rated", "lower bound", "upper bound" or "disconnected".
        elo: The estimate, which is nan if there is no finite one.
        elo_low: The lower end of the 95% interval, which may be -inf when `elo` is nan.
        elo_high: The upper end of the 95% interval, which may be inf when `elo` is nan.
        beats_next: The confidence that the player is stronger than the next in the table, or None
            if there is no next player or the two cannot be compared.
        wins: The number of games won. A pair of games that repeats another is not counted.
        games: The number of games played, without repeated pairs.
        forfeits: The number of games that the player forfeited.
        run: The name of the run of which the player is a snapshot, or None.
        compute: A model's training compute, in the unit of the ladder's axis, or None.
    """

    player: str
    identity: str
    minutes: float | None
    step: int | None
    status: Status
    elo: float
    elo_low: float
    elo_high: float
    beats_next: float | None
    wins: int
    games: int
    forfeits: int
    run: str | None = None
    compute: float | None = None

    def as_dict(self) -> dict[str, Any]:
        ends = {key: rounded(getattr(self, key)) for key in ("elo", "elo_low", "elo_high")}
        beats_next = None if self.beats_next is None else round(self.beats_next, 4)
        return {**vars(self), **ends, "beats_next": beats_next}

    def estimate(self) -> str:
        if self.status == "lower bound":
            return f"> {round(self.elo_low):+}"
        if self.status == "upper bound":
            return f"< {round(self.elo_high):+}"
        return {"anchor": "0", "disconnected": "?"}.get(self.status) or f"{round(self.elo):+}"

    def interval(self) -> str:
        if self.status == "rated":
            return f"{round(self.elo_low):+} to {round(self.elo_high):+}"
        return self.status

    def cells(self, axis: Axis) -> tuple[str, ...]:
        """Return the player's row in `Standings.table`."""
        compute = "" if self.compute is None else AXES[axis].amount(self.compute)
        beats_next = "" if self.beats_next is None else f"{self.beats_next:.0%}"
        beats_next = ">99%" if beats_next == "100%" else beats_next
        won = f"{self.wins}/{self.games}"
        return self.player, compute, self.estimate(), self.interval(), beats_next, won


@dataclass(frozen=True)
class Standings:
    """These are the ratings of all a ladder's players on one board."""

    board: str
    ratings: tuple[Rating, ...]  # the players' ratings, strongest first
    wins: list[list[int]]  # the games that each player won against each other, in the same order
    repeats: int = 0  # the number of pairs left out as exact repeats of an earlier pair
    axis: Axis = "minutes"
    comparison: Comparison | None = None  # the comparison of the runs, if there are several
    search_version: int = SEARCH_VERSION  # the version of the search that the models played with
    cells: int = 0  # the size of the board
    simulations: str | None = None  # the search that the runs' snapshots had for each move

    @classmethod
    def of(
        cls,
        starts: Openings,
        entrants: Sequence[Entrant],
        anchor: int,
        results: Results,
        axis: Axis,
        comparison: Comparison | None,
        search_version: int,
    ) -> "Standings":
        """Fit ratings to the distinct pairs in `results`, and rank the players."""
        tallies, forfeits = results.distinct, results.forfeits
        fitted, wins = fit(tallies, anchor), wins_of(tallies).astype(int)
        ends = zip(fitted.low, fitted.high, strict=True)
        statuses: list[Status] = [
            "anchor" if i == anchor else _status(*end) for i, end in enumerate(ends)
        ]

        def rank(i: int) -> tuple[float, ...]:
            """Return a player's sort key, which keeps the players of one group together.

            A group is a set of players whose ratings relative to each other are finite. Groups are
            ordered by their bounds against the anchor, and a group's members by their Elo.
            """
            mates = fitted.group == fitted.group[i]
            tier = {
                "lower bound": (0, -fitted.low[mates].max()),
                "upper bound": (2, -fitted.high[mates].min()),
                "disconnected": (3, 0),
            }.get(statuses[i], (1, 0))
            return *tier, fitted.group[i], -fitted.within_group[i]

        order = sorted(range(len(entrants)), key=rank)
        ratings = tuple(
            Rating(
                player=entrants[i].name,
                identity=entrants[i].identity_with_search(search_version),
                minutes=entrants[i].spent("minutes"),
                step=entrants[i].training.get("step"),
                run=entrants[i].run,
                compute=entrants[i].spent(AXES[axis].key),
                status=statuses[i],
                elo=float(fitted.elo[i]),
                elo_low=float(fitted.low[i]),
                elo_high=float(fitted.high[i]),
                beats_next=None if below is None else fitted.confidence(i, below),
                wins=int(wins[i].sum()),
                games=2 * int(tallies[i].sum()),
                forfeits=forfeits[i],
            )
            for i, below in zip(order, [*order[1:], None], strict=True)
        )
        repeats = int((results.played - tallies).sum()) // 2
        table = wins[np.ix_(order, order)].tolist()
        cells, budget = starts.cells, next((e.budget for e in entrants if e.run), None)
        return cls(
            starts.board_name,
            ratings,
            table,
            repeats,
            axis,
            comparison,
            search_version,
            cells,
            budget,
        )

    @property
    def anchor(self) -> str:
        return next(rating.player for rating in self.ratings if rating.status == "anchor")

    @property
    def title(self) -> str:
        is_earlier = self.search_version != SEARCH_VERSION
        return self.board + f" (search version {self.search_version})" * is_earlier

    @property
    def games(self) -> int:
        return sum(rating.wins for rating in self.ratings)

    def table(self) -> list[list[str]]:
        """Return the headings and then each player's row, without the columns that are empty."""
        unit, rows = AXES[self.axis].unit, [rating.cells(self.axis) for rating in self.ratings]
        headings = (
            "Player",
            unit[0].upper() + unit[1:],
            "Elo",
            "95% interval",
            "Beats next",
            "Won",
        )
        shown = [i for i in range(len(headings)) if any(row[i] for row in rows)]
        return [[row[i] for i in shown] for row in (headings, *rows)]

    def notes(self) -> list[str]:
        """Return the warnings that a reader needs before trusting the table."""
        notes = [
            f"{r.player} forfeited {r.forfeits} of its games." for r in self.ratings if r.forfeits
        ]
        if self.search_version != SEARCH_VERSION:
            notes.append(
                f"These games were played with version {self.search_version} of the search."
                f" New games use version {SEARCH_VERSION}, and are rated apart from them."
            )
        if self.repeats:
            notes.append(f"{self.repeats} pairs repeated another move for move, and do not count.")
        if any("bound" in rating.status for rating in self.ratings):
            notes.append(
                "A bound means that only clean sweeps join a player to the anchor."
                " For a rating, add a player in between or choose a nearer anchor."
            )
        if apart := [r.player for r in self.ratings if r.status == "disconnected"]:
            notes.append(f"No chain of wins joins these to the anchor: {', '.join(apart)}.")
        return notes

    def as_dict(self) -> dict[str, Any]:
        ratings = [rating.as_dict() for rating in self.ratings]
        groups = [group.as_dict() for group in self.comparison.groups] if self.comparison else []
        return {
            "board": self.board,
            "search_version": self.search_version,
            "games": self.games,
            "ratings": ratings,
            "wins": self.wins,
            "groups": groups,
        }


def _status(low: float, high: float) -> Status:
    if math.isfinite(low):
        return "rated" if math.isfinite(high) else "lower bound"
    return "upper bound" if math.isfinite(high) else "disconnected"
