"""This module implements `ytrain solve`. Its options are described in conf/solve.yaml."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from ytrain.boards import make_board
from ytrain.config.options import load_options
from ytrain.config.ranges import Amount, Natural
from ytrain.errors import YtrainError
from ytrain.records import read_record
from ytrain.rules import COLOUR_NAMES, EMPTY, Position
from ytrain.system.files import cache_folder, make_folder, user_path
from ytrain.system.process import print_result, say
from ytrain.system.signals import Stop

if TYPE_CHECKING:
    from ytrain.solver import Solution

_SAVE_SECONDS = 300


@dataclass(frozen=True)
class SolveOptions:
    board: str | None
    black: tuple[str, ...]
    white: tuple[str, ...]
    to_move: Literal["black", "white"] | None
    file: str | None
    game: int
    moves: Literal["one", "all"]
    seconds: Amount | None
    memory: int
    threads: int | None
    checkpoint: str | None
    model: str
    seed: Natural
    plugins: tuple[str, ...]
    json: bool


def run(arguments: list[str]) -> None:
    options = load_options("solve", SolveOptions, arguments)
    position, stop = _position(options), Stop()
    checkpoint = user_path(options.checkpoint) if options.checkpoint else _own_checkpoint(position)
    solution = _solve(position, options, checkpoint, stop)
    result = _result(position, solution)
    print_result(json.dumps(result) if options.json else _text(position, solution, options.moves))
    if stop.requested():
        raise stop.interruption


def _position(options: SolveOptions) -> Position:
    rng = np.random.default_rng(options.seed)
    board = make_board(options.board, rng) if options.board else None
    black: Sequence[int | str] = options.black
    white: Sequence[int | str] = options.white
    mover = int(len(black) > len(white))
    if options.file:
        if black or white:
            raise YtrainError("give the stones by file= or by black= and white=, not both")
        end = read_record(options.file, board, options.game).position
        board, mover = end.board, end.to_move
        black, white = (np.flatnonzero(end.stones == colour).tolist() for colour in (0, 1))
    if board is None:
        raise YtrainError("solve needs board=, as in board=triangle:7, or file=")
    mover = COLOUR_NAMES.index(options.to_move) if options.to_move else mover
    return Position.setup(board, black, white, mover)


def _own_checkpoint(position: Position) -> Path:
    """Return the default checkpoint, named after the position so that a rerun finds it again."""
    stones = hashlib.sha256(position.stones.tobytes() + bytes([position.to_move])).hexdigest()
    return cache_folder() / "proofs" / f"{position.board.digest}-{stones[:16]}.npz"


def _solve(position: Position, options: SolveOptions, checkpoint: Path, stop: Stop) -> "Solution":
    """Solve the position, resuming from the checkpoint if it exists and saving to it regularly.

    A checkpoint that the user named is always kept. The default checkpoint is deleted once the
    proof is finished, unless it existed before this call and some moves are still unproven. In that
    case it may hold the work of an unfinished `moves=all` command.
    """
    # These imports are slow, so they come after the checks for bad input.
    from ytrain.eval.progress import display
    from ytrain.search.solver.saving import load_table, save_table
    from ytrain.solver import Solver

    if options.checkpoint:
        make_folder(checkpoint.parent)
    saved = load_table(checkpoint, position.board) if checkpoint.exists() else None
    solver = Solver(position.board, options.model, options.threads, options.memory)
    if saved and not solver.prover.adopt(saved):
        raise YtrainError(
            f"memory={options.memory} cannot hold the {len(saved.nodes):,} positions in"
            f" {checkpoint}; give more memory, or another checkpoint="
        )
    saved_at = time.monotonic()

    def save() -> bool:
        nonlocal saved_at
        saved_at = time.monotonic()
        try:
            save_table(checkpoint, position.board, solver.prover.table)
        except YtrainError as error:  # A failed save is no reason to lose what has been proven.
            say(f"Not saved: {error}")
            return False
        return True

    def watch(decided: int) -> bool:
        progress.update(decided, len(position.legal), f"{solver.prover.nodes:,} positions searched")
        if time.monotonic() - saved_at > _SAVE_SECONDS:
            save()
        return not stop.requested()

    with display("moves decided") as progress, stop.listening():
        if saved:
            say(f"Resuming with {len(saved.nodes):,} positions from {checkpoint}")
        solver.watch = watch
        solution = solver.solve(position, options.moves, options.seconds)
        finished = solution.winner is not None and not (
            options.moves == "all" and solution.unproven_moves
        )
        if finished and not options.checkpoint:
            if not (saved and solution.unproven_moves):
                checkpoint.unlink(missing_ok=True)
        elif save() and not finished:
            say(f"The same command goes on from here. Its work is in {checkpoint}")
    return solution


def _result(position: Position, solution: "Solution") -> dict[str, object]:
    lists = ("line", "winning_moves", "losing_moves", "unproven_moves")
    return {
        "board": position.board.name,
        "to_move": COLOUR_NAMES[position.to_move],
        "winner": None if solution.winner is None else COLOUR_NAMES[solution.winner],
        **{key: list(map(position.move_name, getattr(solution, key))) for key in lists},
        "nodes": solution.nodes,
        "seconds": round(solution.seconds, 3),
    }


def _text(position: Position, solution: "Solution", moves: str) -> str:
    stones, winner = int((position.stones != EMPTY).sum()), solution.winner
    mover = COLOUR_NAMES[position.to_move].title()
    lines = [f"{position.board.name} with {stones} stone{'s' * (stones != 1)}, {mover} to move"]
    if winner is None:
        lines.append("Not proven: the search was stopped.")
    else:
        verb = "wins" if position.winner is None else "has won already"
        lines.append(f"{COLOUR_NAMES[winner].title()} {verb}.")
    lists = {"Line": solution.line}
    if winner is None or (moves == "all" and winner == position.to_move):
        lists["Winning moves"] = solution.winning_moves
        if solution.unproven_moves and (solution.winning_moves or solution.losing_moves):
            lists |= {"Losing moves": solution.losing_moves, "Unproven": solution.unproven_moves}
    for title, cells in lists.items():
        if cells:
            lines.append(f"{title}: {' '.join(map(position.move_name, cells))}")
    return "\n".join(
        [*lines, f"Searched {solution.nodes:,} positions in {solution.seconds:.2f} s."]
    )
