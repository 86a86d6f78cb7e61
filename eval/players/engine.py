"""This module lets an outside GTP engine take part in matches as a player."""

import dataclasses
import hashlib
import json
import os
import re
import shlex
import shutil
import time
from dataclasses import dataclass
from typing import Literal

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.eval.gtp.hexgui import Cells, cell_names
from ytrain.eval.players.baselines import OneAtATime
from ytrain.eval.players.engine_process import EngineFault, GtpProcess
from ytrain.rules import COLOUR_NAMES, SWAP, Position
from ytrain.system.process import say


@dataclass(frozen=True)
class Dialect:
    """A dialect says how to start a GTP engine and talk to it. docs/gtp.md describes each field."""

    command: str
    families: tuple[str, ...] = ()
    board: tuple[str, ...] = ("boardsize {columns} {rows}",)
    setup: tuple[str, ...] = ()
    simulations: tuple[str, ...] = ()
    seconds: tuple[str, ...] = ()
    swap_move: str | None = None
    first_colour: Literal["black", "white"] = "black"
    cells: Cells = "ytrain"
    timeout: float = 60.0
    least_seconds: float = 0.0
    least_simulations: int = 0


class Concession(Exception):
    """This exception means that the player to move has lost without making a move.

    `fault` says what the GTP engine did wrong, or is None if it resigned.
    """

    def __init__(self, fault: str | None = None) -> None:
        self.fault = fault


class EnginePlayer(OneAtATime):
    """This player gets its moves from an outside GTP engine.

    The GTP engine starts when it is first asked to move, and starts again after every fault.
    """

    def __init__(
        self,
        name: str,
        dialect: Dialect,
        simulations: int | None = None,
        seconds: float | None = None,
        seed: int = 0,
    ) -> None:
        self._name, self._dialect = name, dialect
        self._timeout = dialect.timeout + (seconds or 0)
        self._values = {"simulations": simulations, "seconds": seconds, "seed": seed % 2**31}
        self._setup_commands = dialect.setup
        for unit in ("simulations", "seconds"):
            if self._values[unit] is not None:
                if not getattr(dialect, unit) and f"{{{unit}}}" not in dialect.command:
                    raise YtrainError(f"engines.{name}.{unit} must say how to set that budget")
                self._setup_commands += getattr(dialect, unit)
        if simulations is not None and simulations < dialect.least_simulations:
            raise YtrainError(
                f"{name} plays at random with fewer than {dialect.least_simulations} simulations"
            )
        self.took = 0.0  # the seconds that the GTP engine took for its last move
        if not 0 < dialect.timeout <= 86_400:
            raise YtrainError(f"engines.{name}.timeout must be above 0 and at most a day")
        self._process: GtpProcess | None = None
        self._rules: tuple[Board, bool] | None = None  # the engine's board, and its pie rule
        self._sent: list[tuple[str, str]] = []  # the moves on the engine's board

    def identity(self) -> str:
        """Return a hash of the settings, and of the contents of each file in the command line."""
        words = [_digest(word) for word in self._command()]
        settings = dataclasses.asdict(dataclasses.replace(self._dialect, command="", timeout=0))
        del settings["least_seconds"], settings["least_simulations"]  # These limits change no game.
        described = json.dumps([words, settings, self._values]).encode()
        return f"engine/{hashlib.sha256(described).hexdigest()[:32]}"

    def is_given_longer(self, forfeit: str) -> bool:
        """Return whether the message `forfeit` reports a shorter time-out than the present one."""
        waited = re.fullmatch(r"did not answer .* in (\S+) s", forfeit)
        return waited is not None and float(waited[1]) < float(f"{self._timeout:g}")

    def check(self, board: Board) -> None:
        """Raise `YtrainError` if the GTP engine would forfeit every game on this board."""
        families, sizing = self._dialect.families, " ".join(self._dialect.board)
        if families and board.family not in families:
            raise YtrainError(f"{self._name} plays on {', '.join(families)}, not {board.name}")
        if board.shape is None and re.search("{(columns|rows)}", sizing):
            raise YtrainError(f"{self._name} needs a board with columns and rows, not {board.name}")
        if len(set(board.shape or ())) > 1 and not re.search("{(rows|board)}", sizing):
            raise YtrainError(f"{self._name} cannot be told of the oblong board {board.name}")
        least, seconds = self._dialect.least_seconds, self._values["seconds"]
        if seconds is not None and seconds < least:
            say(
                f"{self._name} takes at least {least:g} s a move, so it gets more than {seconds:g}."
            )
        try:
            self._set_up(board, pie=False)
        except EngineFault as fault:
            raise YtrainError(f"the engine {self._name} {fault}") from None
        finally:
            self.close()

    def choose(self, position: Position, seconds: float | None = None) -> int:
        """Return the GTP engine's move, or raise `Concession` if it resigns or makes a fault.

        `seconds` is ignored, because the budget is set when the GTP engine starts.
        """
        try:
            return self._choose(position)
        except EngineFault as fault:
            self.close(politely=False)
            raise Concession(str(fault)) from None

    def close(self, politely: bool = True) -> None:
        if self._process is not None:
            self._process.close(politely)
        self._process = self._rules = None

    def _choose(self, position: Position) -> int:
        names, moves, colour = self._view(position)
        # An engine whose dialect has no swap move is not told of a swap (see `_view`). The pie rule
        # is then turned off for it, so that it does not try to swap again.
        pie = position.pie and (SWAP not in position.moves or self._dialect.swap_move is not None)
        pie &= position.board.swapped(0) is not None
        if self._rules != (position.board, pie) or moves[: len(self._sent)] != self._sent:
            self._set_up(position.board, pie)
        for mover, name in moves[len(self._sent) :]:
            self._ask(f"play {mover} {name}")
        began = time.monotonic()
        reply = self._ask(f"genmove {colour}").lower()
        self.took = time.monotonic() - began
        if reply == "resign":
            self._rules = None  # Some engines treat the game as over, so it must be set up again.
            raise Concession
        if reply in ("swap", "swap-pieces", "swap-sides") and position.can_swap:
            self._rules = None
            return SWAP
        if reply not in names or names.index(reply) not in position.legal:
            raise EngineFault(f"played the illegal move {reply[:40]!r}")
        self._sent = [*moves, (colour, reply)]
        return names.index(reply)

    def _view(self, position: Position) -> tuple[list[str], list[tuple[str, str]], str]:
        """Return the game in the GTP engine's terms: cell names, moves and the colour to move.

        If the dialect has no swap move, the swap is hidden: the GTP engine sees the first stone
        stay as it was, while the players exchange colours. That is the same game, provided that a
        Hex board is transposed.
        """
        board, moves = position.board, list(position.moves)
        names = list(cell_names(board, self._dialect.cells))
        if SWAP in moves and self._dialect.swap_move is None:
            mirror = [board.swapped(cell) or 0 for cell in range(board.num_cells)]
            names, moves = [names[cell] for cell in mirror], [mirror[moves[0]], *moves[2:]]
        first = COLOUR_NAMES.index(self._dialect.first_colour)
        colours = [COLOUR_NAMES[(first + turn) % 2] for turn in range(len(moves) + 1)]
        texts = [str(self._dialect.swap_move) if move == SWAP else names[move] for move in moves]
        return names, list(zip(colours, texts, strict=False)), colours[-1]

    def _set_up(self, board: Board, pie: bool) -> None:
        """Start the GTP engine if needed, and give it an empty board and its settings."""
        templates = [*self._dialect.board, "clear_board", *self._setup_commands]
        shape = dict(zip(("columns", "rows"), board.shape or (), strict=False))
        if self._process is None:
            try:
                self._process = GtpProcess(self._command())
            except OSError as error:
                raise YtrainError(f"cannot start {self._name}: {error.strerror}") from None
        for template in templates:
            self._ask(self._fill(template, board=board.name, swap=int(pie), **shape))
        self._rules, self._sent = (board, pie), []

    def _ask(self, command: str) -> str:
        assert self._process is not None
        return self._process.ask(command, self._timeout)

    def _command(self) -> list[str]:
        line = self._dialect.command
        try:
            words = [line] if shutil.which(line) else shlex.split(line, posix=os.name == "posix")
        except ValueError as error:
            raise YtrainError(f"cannot read engines.{self._name}.command: {error}") from None
        program = shutil.which(words[0]) if words else None
        if program is None:
            raise YtrainError(
                f"cannot find the program {(words or [''])[0]!r};"
                f" give its path as engines.{self._name}.command="
            )
        return [program, *map(self._fill, words[1:])]

    def _fill(self, template: str, **values: object) -> str:
        """Replace the placeholders in a command, such as `{board}`, with their values."""
        known = {**self._values, **values}

        def value(match: re.Match[str]) -> str:
            if known.get(match[1]) is None:
                raise YtrainError(f"engines.{self._name}: {match[0]} has no value in {template!r}")
            return " ".join(str(known[match[1]]).splitlines())

        return re.sub(r"\{(board|columns|rows|swap|simulations|seconds|seed)\}", value, template)


def _digest(word: str) -> str:
    """Return a word of a command line, with any file's path replaced by a hash of its contents.

    The path may be the whole word, or may follow `key=`.
    """
    key, _, path = ("", "", word) if os.path.isfile(word) else word.partition("=")
    if not os.path.isfile(path):
        return word
    with open(path, "rb") as file:
        return key + hashlib.file_digest(file, "sha256").hexdigest()
