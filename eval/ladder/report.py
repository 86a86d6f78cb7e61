"""This module presents a ladder's result as text, JSON, CSV, figures and HTML."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ytrain.errors import YtrainError
from ytrain.eval.figures import write_charts
from ytrain.eval.ladder.axes import Scale
from ytrain.eval.ladder.comparison import Group
from ytrain.eval.ladder.plot import elo_chart, rating_rows, size_chart
from ytrain.eval.ladder.standings import Rating, Standings
from ytrain.eval.reports import PAGE_MARK, csv_text, render
from ytrain.system.files import require_replaceable, write_atomic

VERSION = 1
REPORT_NAME = "report.html"
_FILE_MARKS = {
    REPORT_NAME: PAGE_MARK,
    "ladder.json": b',\n "anchor": ',
    "ladder.csv": b"board,player,identity,",
}


def require_room_for_reports(folder: Path) -> None:
    """Refuse a folder in which the ladder's reports would replace files of the user's own."""
    for name, mark in _FILE_MARKS.items():
        require_replaceable(folder / name, mark)


@dataclass(frozen=True, repr=False)
class Ladder:
    """This is the result of `play_ladder`. It prints as tables, and a notebook shows its plot.

    Attributes:
        boards: The standings on each board.
        openings: The kind of openings that the games started from.
        swap: Whether the games were played under the pie rule.
        new_games: The number of games that this call played, not counting those stored earlier.
        complete: Whether every game that was asked for has been played.
        aliases: A map from each duplicate name of a player to the name under which it is rated.
        earlier: The standings from stored games of earlier versions of the search.
        scale: The scale of compute in the plots, which is "linear" or "log".
    """

    boards: tuple[Standings, ...]
    openings: str
    swap: bool
    new_games: int
    complete: bool
    aliases: dict[str, str]
    earlier: tuple[Standings, ...]
    scale: Scale = "linear"

    def ratings(self, board: str | None = None) -> tuple[Rating, ...]:
        """Return the ratings, strongest first, on this board or by default on the first board."""
        return self._on(board).ratings

    def groups(self, board: str | None = None) -> tuple[Group, ...]:
        """Return the groups of runs that share their options, with the baseline group first.

        Each holds its Elo gap to the baseline. A ladder with fewer than two runs has no groups.
        """
        comparison = self._on(board).comparison
        return comparison.groups if comparison else ()

    def svg(self, board: str | None = None) -> str:
        """Return the plot of the ratings as SVG text, for this board or else for all."""
        return elo_chart(self.boards if board is None else [self._on(board)], self.scale).svg()

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "anchor": self.boards[0].anchor,
            **vars(self),
            "boards": [standings.as_dict() for standings in self.boards],
            "earlier": [standings.as_dict() for standings in self.earlier],
            "axis": self.boards[0].axis,
            "compared_at": self.boards[0].comparison and self.boards[0].comparison.at,
            "groups": [group.as_dict() for group in self.groups()],
        }

    def write(self, folder: Path) -> None:
        rules = f"Openings: {self.openings}. Pie rule: {'on' if self.swap else 'off'}."
        write_atomic(folder / "ladder.json", json.dumps(self.as_dict(), indent=1) + "\n")
        write_atomic(folder / "ladder.csv", csv_text(rating_rows(self.boards)))
        every = self.boards + self.earlier
        charts = [elo_chart([standings], self.scale) for standings in every]
        charts = [chart._replace(name=f"{n}-{chart.name}") for n, chart in enumerate(charts, 1)]
        sizes = [size_chart(self.boards)] if len(self.boards) > 1 else []
        page = render(
            "ladder.html",
            boards=zip(every, (chart.svg() for chart in charts), strict=True),
            sizes=[chart.svg() for chart in sizes],
            remarks=[rules, *self._warnings()],
        )
        write_atomic(folder / REPORT_NAME, page)
        write_charts(charts + sizes, folder / "figures")

    def __repr__(self) -> str:
        return "\n\n".join([*map(_table, self.boards + self.earlier), *self._warnings()])

    def _repr_svg_(self) -> str:
        return self.svg()

    def _warnings(self) -> list[str]:
        same = [
            f"{name} is the same player as {kept}."
            for name, kept in self.aliases.items()
            if not name.endswith("/step-0")  # runs with the same seed start with the same weights
        ]
        early = [] if self.complete else ["This ladder stopped early; run it again to finish it."]
        return same + early

    def _on(self, board: str | None) -> Standings:
        for standings in self.boards:
            if board in (None, standings.board):
                return standings
        raise YtrainError(f"the ladder was not played on {board}")


def _table(standings: Standings) -> str:
    title = f"{standings.title}: {standings.games:,} games, Elo against {standings.anchor}"
    lines = [title, *_aligned(standings.table()), *standings.notes()]
    if comparison := standings.comparison:
        lines += ["", *_aligned(comparison.table()), *comparison.notes()]
    return "\n".join(lines)


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["   ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in rows]
