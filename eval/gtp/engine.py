"""This module implements the commands of ytrain's GTP engine. docs/gtp.md describes them."""

import inspect
import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ytrain.boards import Board, make_board
from ytrain.boards.families import is_seedless
from ytrain.errors import YtrainError
from ytrain.eval.gtp.clock import Clock, canadian, kgs_clock
from ytrain.eval.gtp.files import SavedFiles
from ytrain.eval.gtp.game import GtpGame
from ytrain.eval.gtp.gogui import RULES
from ytrain.eval.gtp.options import GtpOptions
from ytrain.eval.gtp.protocol import MAX_NUMBER, parse_colour, parse_number
from ytrain.eval.gtp.search import search
from ytrain.players import Analysis, Ginny
from ytrain.records import read_record
from ytrain.rules import BLACK, COLOUR_NAMES, WHITE, Position
from ytrain.version import version

_SOLVE_SECONDS = "10"
_ANALYZE_COMMANDS = """\
pspairs/Policy/ytrain-policy %m
pspairs/Win rates/ytrain-win_rates %m
pspairs/Visits/ytrain-visits %m
string/Win rate/ytrain-win_rate %m
var/Best line/ytrain-line %m
plist/Legal moves/all_legal_moves
string/Solve/ytrain-solve
string/Show board/showboard
string/Final score/final_score
param/Rules/param_game
param/Search/param_ytrain"""


class GtpEngine:
    """This GTP engine holds a game, its clocks and Ginny, and answers one command at a time.

    A search calls `interrupted` now and then, and stops early if that returns True.
    """

    def __init__(self, options: GtpOptions, interrupted: Callable[[], bool]) -> None:
        # GoGui cannot read a swap, so the pie rule is turned off for it.
        self._options = replace(options, swap=options.swap and options.cells != "gogui")
        self._files = SavedFiles()
        self._rng = np.random.default_rng(options.seed)
        self._time_settings: Clock | None = None
        self._clocks: dict[int, Clock] = {}
        self._set_board(options.board)
        # Giving Ginny any time limit, even an infinite one, lets the network compute in integers,
        # which is faster but slightly less exact. Unless `sims` is given, she gets an infinite
        # limit now, so that she has that speed if the controller sets a clock later.
        clock = math.inf if options.sims is None else None
        self._ginny = Ginny(options.model, seconds=clock, seed=options.seed)
        self._interrupted = interrupted
        self._commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "Ginny",
            "version": version,
            "known_command": lambda name: str(name in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "set_board": self._set_board,
            "get_board": lambda: self._game.board.name,
            "clear_board": self._clear_board,
            "komi": lambda komi: None,
            "loadsgf": self._loadsgf,
            "printsgf": self._printsgf,
            "play": self._play,
            "genmove": self._genmove,
            "reg_genmove": self._choose,
            "undo": lambda: self._game.undo(),
            "showboard": lambda: f"\n{self._game.diagram()}",
            "all_legal_moves": self._all_legal_moves,
            "final_score": lambda: {BLACK: "B+", WHITE: "W+", None: "?"}[self._game.winner],
            "time_settings": lambda main, period, stones: self._set_time(
                canadian(main, period, stones)
            ),
            "kgs-time_settings": lambda *words: self._set_time(kgs_clock(words)),
            "time_left": self._time_left,
            "param_game": self._param_game,
            "param_ytrain": self._param_ytrain,
            "gogui-interrupt": lambda: None,
            **{name: self._of_game(rule) for name, rule in RULES.items()},
            "hexgui-analyze_commands": lambda: _ANALYZE_COMMANDS,
            "ytrain-policy": self._policy,
            "ytrain-win_rates": self._win_rates,
            "ytrain-visits": self._visits,
            "ytrain-win_rate": lambda colour=None: f"{self._analyse(colour).win_rate:.3f}",
            "ytrain-line": self._line,
            "ytrain-solve": self._solve,
        }

    def answer(self, command: str, text: str) -> str:
        """Run a command with the arguments in `text`, and return the text of its reply.

        Raises:
            YtrainError: If the command fails. Its message is the text of the failure reply, and the
                game is left as it was.
        """
        if command not in self._commands:
            raise YtrainError("unknown command")
        takes_path = command in ("set_board", "loadsgf", "printsgf") and text
        arguments = [text] if takes_path else text.lower().split()
        try:
            inspect.signature(self._commands[command]).bind(*arguments)
        except TypeError:
            raise YtrainError(f"syntax error: wrong number of arguments for {command}") from None
        return self._commands[command](*arguments) or ""

    def _of_game(self, rule: Callable[[GtpGame], str]) -> Callable[[], str]:
        return lambda: rule(self._game)

    def _set_board(self, name: str) -> None:
        board = make_board(name, self._rng)
        self._fresh_board = name if is_seedless(name) else None
        self._start(board)

    def _clear_board(self) -> None:
        fresh = self._fresh_board
        self._start(make_board(fresh, self._rng) if fresh else self._game.board)

    def _start(self, board: Board) -> None:
        self._game = GtpGame(board, self._options.cells, self._options.swap_moves_stone)
        self._reset_clocks()

    def _boardsize(self, columns: str, rows: str | None = None) -> None:
        family = self._game.board.family
        width, height = (int(parse_number(size, int)) for size in (columns, rows or columns))
        if family == "file":
            raise YtrainError("unacceptable size: a board file has no sizes; use set_board")
        if width != height and family != "hex":
            raise YtrainError("unacceptable size: only Hex boards can be oblong")
        try:
            self._set_board(f"{family}:{width}" + (f"x{height}" if family == "hex" else ""))
        except YtrainError as error:
            raise YtrainError(f"unacceptable size: {error}") from None

    def _loadsgf(self, text: str) -> None:
        path, _, last = text.rpartition(" ")
        path, moves = (path, int(last) - 1) if path and last.isdecimal() else (text, MAX_NUMBER)
        # HexGui saves a game of Y as if it were Hex, so its files are read on the current board.
        record = read_record(path, self._game.board if self._options.cells == "hexgui" else None)
        self._fresh_board = None
        self._start(record.board)
        self._game.load(record, max(0, moves))

    def _printsgf(self, name: str = "-") -> str | None:
        text = self._game.sgf(self._options.swap)
        if name == "-":
            return text
        self._files.save(name, text)
        return None

    def _play(self, colour: str, move: str) -> None:
        mover = parse_colour(colour)
        try:
            self._game.play(mover, move, self._options.swap)
        except YtrainError as error:
            raise YtrainError(f"illegal move: {error}") from None

    def _genmove(self, colour: str) -> str:
        start = time.monotonic()
        move = self._choose(colour)
        if move != "resign":  # Controllers send no `undo` for a resignation, so it is not stored.
            self._play(colour, move)
        if clock := self._clocks.get(parse_colour(colour)):
            clock.charge(time.monotonic() - start)
        return move

    def _choose(self, colour: str) -> str:
        clock, position = self._clocks.get(parse_colour(colour)), self._position(colour)
        if position.winner is not None:
            return "resign"
        seconds = clock.budget(len(position.legal)) if clock else math.inf
        return self._game.name(self._search(position, seconds).move)

    def _all_legal_moves(self, colour: str | None = None) -> str:
        return " ".join(map(self._game.name, self._position(colour).legal))

    def _set_time(self, clock: Clock | None) -> None:
        self._time_settings = clock
        self._reset_clocks()

    def _reset_clocks(self) -> None:
        settings = self._time_settings
        self._clocks = {colour: replace(settings) for colour in (BLACK, WHITE)} if settings else {}

    def _time_left(self, colour: str, seconds: str, stones: str = "0") -> None:
        left, stones_left = parse_number(seconds), int(parse_number(stones, int))
        settings = self._time_settings or Clock(0)
        self._clocks[parse_colour(colour)] = settings.told(left, stones_left)

    def _param_game(self, key: str | None = None, value: str = "") -> str | None:
        if key is None:
            return f"[bool] allow_swap {self._options.swap:d}"
        if key != "allow_swap" or value not in ("0", "1", "false", "true"):
            raise YtrainError("syntax error: write param_game allow_swap 0 or 1")
        swap = value in ("1", "true")
        if swap and self._options.cells == "gogui":
            raise YtrainError("GoGui cannot read a swap, so cells=gogui has no pie rule")
        self._options = replace(self._options, swap=swap)
        return None

    def _param_ytrain(self, key: str | None = None, value: str = "") -> str | None:
        kinds = {"sims": int, "seconds": float}
        if key is None:
            values = ((name, getattr(self._options, name)) for name in kinds)
            return "\n".join(f"[string] {name} {str(v).lower()}" for name, v in values)
        if key not in kinds:
            raise YtrainError("syntax error: the parameters are sims and seconds")
        number = None if value in ("none", "null") else parse_number(value, kinds[key])
        self._options = GtpOptions(**{**vars(self._options), key: number})
        return None

    def _policy(self, colour: str | None = None) -> str:
        position = self._position(colour)
        ((policy, _),) = self._ginny.evaluate([position])
        return self._cell_values(position.legal, policy, policy, ".3f")

    def _win_rates(self, colour: str | None = None) -> str:
        found = self._analyse(colour)
        return self._cell_values(found.visits.nonzero()[0], found.visits, found.win_rates, ".2f")

    def _visits(self, colour: str | None = None) -> str:
        visits = self._analyse(colour).visits
        return self._cell_values(visits.nonzero()[0], visits, visits, "d")

    def _line(self, colour: str | None = None) -> str:
        """Return the expected line without the pie rule, since a controller cannot draw a swap."""
        line = self._search(replace(self._position(colour), pie=False)).line
        return " ".join(map(self._game.name, line))

    def _solve(self, seconds: str = _SOLVE_SECONDS) -> str:
        # This import is delayed because most games never need the solver's compiled code.
        from ytrain.solver import Solver

        limit, solver = parse_number(seconds), Solver(self._game.board, self._ginny.model)
        solver.watch = lambda decided: not self._interrupted()
        found = solver.solve(self._game.position, "one", limit)
        if found.winner is None:
            return "unknown"
        return " ".join([COLOUR_NAMES[found.winner], *map(self._game.name, found.line)])

    def _cell_values(
        self, cells: np.ndarray, rank: np.ndarray, values: np.ndarray, form: str
    ) -> str:
        """Format the cells as "name value" pairs, starting with the highest `rank`."""
        best_first = sorted(cells, key=lambda cell: -rank[cell])
        return " ".join(f"{self._game.name(cell)} {values[cell]:{form}}" for cell in best_first)

    def _position(self, colour: str | None) -> Position:
        mover = self._game.position.to_move if colour is None else parse_colour(colour)
        return self._game.turn_of(mover, self._options.swap)

    def _analyse(self, colour: str | None) -> Analysis:
        position = self._position(colour)
        # Under the pie rule, the search for a first move looks for an even game and not for a win.
        # The rule is turned off for that move, so that the usual visits and win rates are shown.
        return self._search(position if position.moves else replace(position, pie=False))

    def _search(self, position: Position, seconds: float = math.inf) -> Analysis:
        return search(self._ginny, position, self._options, seconds, self._interrupted)
