"""This module implements `ytrain analyse`. Its options are described in conf/analyse.yaml."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ytrain.boards import make_board
from ytrain.boards.families import is_seedless
from ytrain.config.options import load_options
from ytrain.config.ranges import Natural
from ytrain.errors import YtrainError
from ytrain.eval.analysis.collection import Collection
from ytrain.eval.analysis.outputs import CollectionOutput, Output, out_path, require_writable
from ytrain.eval.analysis.sources import Origin, Source, printable
from ytrain.eval.progress import Display, display
from ytrain.network.devices import Device, playing_on
from ytrain.records import Record
from ytrain.system.files import user_path
from ytrain.system.process import say

if TYPE_CHECKING:
    from ytrain.eval.analysis.review import Reviewer


@dataclass(frozen=True)
class AnalyseOptions:
    file: str
    game: str | None
    board: str | None
    swap: bool | None
    to_move: Literal["black", "white"] | None
    model: str
    sims: Natural
    out: str | None
    seed: Natural
    device: Device
    json: bool
    plugins: tuple[str, ...]


def run(arguments: list[str]) -> None:
    options = load_options("analyse", AnalyseOptions, arguments)
    if options.board and is_seedless(options.board):
        raise YtrainError(f"board={options.board} needs the game's seed, as in {options.board}:7")
    board = make_board(options.board) if options.board else None
    out = out_path(options.out) if options.out else None
    source = Source(options.file, board, options.to_move, out)
    output = Output(out, options.json, options.model)
    game = options.game and options.game.lower()
    if game == "all" or (game is None and source.is_folder):
        _review_all(source, options, output)
    elif source.is_folder:
        raise YtrainError(
            f"game={options.game} picks from one file, but {options.file} is a folder"
        )
    elif game is None or (game.isdecimal() and len(game) < 19):
        _review_one(source.one(None if game is None else int(game)), options, output)
    else:
        raise YtrainError(f"game must be a number from 1, or all, not {game[:40]!r}")


def _review_one(record: Record, options: AnalyseOptions, output: Output) -> None:
    with playing_on(options.device), display("moves") as progress:
        reviewer = _reviewer(options, output, progress, len(record.moves), lambda: "analysing")
        (review,) = reviewer.review([record])
    output.write_game(review)


def _review_all(source: Source, options: AnalyseOptions, output: Output) -> None:
    """Review a collection in two passes: one to count and check its games, and one to search."""
    path = user_path(source.path)
    is_pipe = os.path.exists(path) and not (path.is_file() or path.is_dir())
    # A pipe can be read only once, so its games are kept in memory for the second pass.
    kept = list(source.every()) if is_pipe else []
    games, moves, skipped = _survey(source, kept or source.every())
    collection = Collection(options.sims, skipped)
    readable = ((o, game) for o, game in kept or source.every() if isinstance(game, Record))
    # This queue holds each game's origin until its review is ready. itertools.tee could do the
    # same, but its buffer would keep dozens of games in memory.
    origins: deque[Origin] = deque()

    def records() -> Iterator[Record]:
        for origin, record in readable:
            origins.append(origin)
            yield record

    def status() -> str:
        return f"{len(collection.games):,} of {games:,} games done"

    with CollectionOutput(output, collection) as written:
        try:
            with playing_on(options.device), display("moves") as progress:
                for review in _reviewer(options, output, progress, moves, status).review(records()):
                    written.add(origins.popleft(), review)
            collection.complete = True
        finally:  # A review that was cut short still reports the games that it has.
            if collection.games:
                written.finish()


def _survey(
    source: Source, entries: Iterable[tuple[Origin, Record | YtrainError]]
) -> tuple[int, int, list[tuple[Origin, str]]]:
    """Return the numbers of games and moves, and the unreadable games with their errors.

    The unreadable games are also named on standard error, so the user sees them before any search.
    """
    games = moves = 0
    skipped: list[tuple[Origin, str]] = []
    for origin, game in entries:
        if isinstance(game, YtrainError):
            skipped.append((origin, printable(str(game))))
            continue
        games, moves = games + 1, moves + len(game.moves)
        if hint := source.hint(game):
            say(f"{origin}: {hint}")
    if not games:
        raise YtrainError("no game could be read; {}: {}".format(*skipped[0]))
    for origin, cause in skipped:
        say(f"Skipped {origin}: {cause}")
    return games, moves, skipped


def _reviewer(
    options: AnalyseOptions, output: Output, bar: Display, moves: int, status: Callable[[], str]
) -> "Reviewer":
    if output.path:
        require_writable(output.path)
    # The search's libraries are slow to load, so they are imported only after the input is checked.
    from ytrain.eval.analysis.review import Reviewer

    def on_move(done: int) -> None:
        bar.update(done, moves, status())

    return Reviewer(options.model, options.sims, options.swap, options.seed, on_move)
