"""This module sends metrics and snapshots to the run's folder, its viewers and callbacks."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from functools import reduce
from statistics import fmean
from typing import Any, Self

from ytrain.boards import make_board
from ytrain.compiled import clock
from ytrain.drawing.picture import position_svg
from ytrain.errors import Diverged, YtrainError
from ytrain.eval.tracking import tracking
from ytrain.metrics import read_metrics
from ytrain.model import Model
from ytrain.records import game_sgf
from ytrain.rules import BLACK, Position
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.games.replay import ReplayBuffer
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.selfplay.games.usage import pace
from ytrain.selfplay.report.page import REPORT_NAME, write_report
from ytrain.selfplay.report.verdict import judge
from ytrain.selfplay.run.directory import RunDirectory, sample_games
from ytrain.selfplay.training.progress import Progress
from ytrain.selfplay.training.readings import take_reading
from ytrain.selfplay.training.tensorboard import EventLog
from ytrain.system.process import say
from ytrain.system.usage import Usage

_PICTURES = 4  # the number of games that are drawn for wandb and TensorBoard with each snapshot
_RESTORED_SNAPSHOTS = 10  # the snapshots whose games are drawn again for TensorBoard on resuming


def check_callbacks(callbacks: Sequence[object]) -> None:
    def is_callback(one: object) -> bool:
        return callable(one) or hasattr(one, "on_metrics") or hasattr(one, "on_snapshot")

    if not (isinstance(callbacks, Sequence) and all(map(is_callback, callbacks))):
        raise YtrainError(
            "callbacks must be a list of functions, or of objects with on_metrics or on_snapshot"
        )


class Reporter(ExitStack):
    """A reporter gathers the trainer's figures into rows of metrics, and saves snapshots.

    It is a context manager, which opens and closes wandb, TensorBoard and the progress display.
    """

    def __init__(
        self,
        config: TrainConfig,
        run: RunDirectory,
        replay: ReplayBuffer,
        seconds: float,
        callbacks: Sequence[object],
    ) -> None:
        super().__init__()
        self._config, self._run, self._replay, self._callbacks = config, run, replay, callbacks
        self._row_at = self._snapshot_at = seconds
        self._games_saved, self.stop_requested = replay.totals.games, False
        self.usage = Usage()  # the work done since the last row
        self._rows, self._report_has_failed = read_metrics(run.path), False
        self._drawing_seconds, self._has_finished = 0.0, False
        self._losses: list[dict[str, float]] = []
        # For each game since the last row, this holds its number of positions, its board's number
        # of cells, the age in training steps of the oldest weights that played it, and its winner.
        self._games: list[tuple[int, int, int, int]] = []
        opponent = f"{config.strength.opponent} on {config.strength.board}"
        self._progress = Progress(config.minutes, opponent, config.steps)

    def __enter__(self) -> Self:
        config, run = self._config, self._run
        self._tracker = self.enter_context(tracking(config.wandb, run.path, asdict(config)))
        self._events = self.enter_context(closing(EventLog(run, self._row_at)))
        for row in self._rows:
            self._events.log(row)
        for file in run.game_files()[-_RESTORED_SNAPSHOTS:]:
            ends = [game.position for game in sample_games(file, _PICTURES)]
            self._events.log_pictures(int(file.stem.removeprefix("step-")), _pictures(ends))
        self._write_report(None, live=True)
        self.take_drawing_seconds()
        self.push(self._finish)
        self.enter_context(self._progress)
        return self

    def _finish(self, _: object, error: BaseException | None, __: object) -> None:
        """Write the last report, which does not reload itself."""
        if isinstance(error, Diverged):
            with suppress(YtrainError):
                self._run.note_overflow(str(error))
        if not isinstance(error, KeyboardInterrupt):
            self._write_report(None, live=False)

    def _write_report(self, model: Model | None, live: bool) -> None:
        """Write the run's report. The first failure is mentioned, and none stops the run."""
        began = clock()
        try:
            out = self._run.path / REPORT_NAME
            write_report(self._run, out, live=live, with_files=self._has_finished, model=model)
        except (YtrainError, OSError) as error:
            if not self._report_has_failed:
                say(f"The run's report was not written: {error}")
            self._report_has_failed = True
        self._drawing_seconds += clock() - began

    def take_drawing_seconds(self) -> float:
        """Return the time spent on the report since the last call, which is not training time."""
        seconds, self._drawing_seconds = self._drawing_seconds, 0.0
        return seconds

    @property
    def has_news(self) -> bool:
        """Return whether any training step has been taken since the last row."""
        return bool(self._losses)

    def count_games(self, games: Sequence[Trajectory], step: int) -> None:
        self._games += [
            (game.positions, len(game.neighbours), step - game.step, game.winner) for game in games
        ]

    def count_step(self, losses: dict[str, float]) -> None:
        self._losses.append(losses)

    def tick(self, seconds: float, step: int) -> None:
        self._progress.tick(seconds, step, self._replay.totals.games)

    def snapshot_is_due(self, seconds: float) -> bool:
        period = 60 * self._config.saving.snapshot_minutes
        return seconds // period > self._snapshot_at // period

    def snapshot(self, model: Model) -> None:
        """Save the model, which `ytrain ladder` can rate, and some of the newest games."""
        replay = self._replay
        count = min(self._config.saving.games, replay.totals.games - self._games_saved)
        self._games_saved = replay.totals.games
        newest = replay.games[max(len(replay.games) - count, 0) :]
        games = [(end, game.winner) for game in newest if (end := _ending(game))]
        path = self._run.save_snapshot(model, "".join(_record(*game) for game in games))
        self._tracker.log_model(path, model.training)
        if games:
            pictures = _pictures([end for end, _ in games[-_PICTURES:]])
            self._events.log_pictures(model.training["step"], pictures)
            self._tracker.log_pictures("games_shown", pictures, step=model.training["step"])
        self._call("on_snapshot", model)

    def report(
        self,
        step: int,
        seconds: float,
        figures: dict[str, float],
        snapshot: Model | None,
        rate: bool,
        last: bool,
    ) -> None:
        """Log a row of metrics that covers the time since the last row, and save any `snapshot`.

        With `rate`, the snapshot's strength is measured and added to the row. `last` says that the
        run is about to end, and so to write its last report.
        """
        self._has_finished = last and rate
        row = self._row(step, seconds, figures)
        if snapshot:
            self._snapshot_at = seconds
            self.snapshot(snapshot)
            row |= take_reading(snapshot, self._config, self._run.path, self._rows) if rate else {}
        self._rows.append(row)
        for log in (self._run, self._tracker, self._events):
            log.log(row)
        self._progress.show(row, judge(self._rows, bool(self._config.learner.losses.get("value"))))
        if snapshot and not last:
            self._write_report(snapshot, live=True)
        self._call("on_metrics", dict(row))

    def _call(self, hook: str, news: object) -> None:
        """Call this hook of each callback. A plain function counts as `on_metrics`."""
        for callback in self._callbacks:
            plain = callback if hook == "on_metrics" and callable(callback) else None
            if (function := getattr(callback, hook, plain)) and function(news):
                self.stop_requested = True

    def _row(self, step: int, seconds: float, figures: dict[str, float]) -> dict[str, Any]:
        totals, passed = self._replay.totals, max(seconds - self._row_at, 1e-9)
        row: dict[str, Any] = {
            "step": step,
            **{name: fmean(losses[name] for losses in self._losses) for name in self._losses[0]},
            "minutes": seconds / 60,
            **figures,
            "games": totals.games,
            "games_received": totals.received,
            "games_stale": totals.stale,
            "positions": totals.positions,
            "window": self._replay.size,
            "reuse": totals.sampled / totals.positions,
            "games_per_second": len(self._games) / passed,
            "positions_per_second": sum(game[0] for game in self._games) / passed,
        }
        row |= pace(self.usage, passed, figures.get("actors") or 1)
        self.usage.clear()
        if self._games:
            positions, cells, ages, winners = zip(*self._games, strict=True)
            row["game_length"], row["mean_cells"] = fmean(positions), fmean(cells, positions)
            row["mean_age"], row["max_age"] = fmean(ages), max(ages)
            row["black_share"] = winners.count(BLACK) / len(winners)
        self._row_at, self._losses, self._games = seconds, [], []
        return {key: float(f"{v:.6g}") if isinstance(v, float) else v for key, v in row.items()}


def _pictures(ends: Sequence[Position]) -> list[str]:
    return [position_svg(end, width=300) for end in ends]


def _ending(game: Trajectory) -> Position | None:
    """Return a game's final position, or None if its board cannot be rebuilt."""
    try:
        return reduce(Position.play, game.moves.tolist(), Position.start(make_board(game.board)))
    except YtrainError:  # its board file has gone or changed, which need not stop the run
        return None


def _record(end: Position, winner: int) -> str:
    if end.winner is None:  # the game stopped early, as both players agreed on the winner
        return game_sgf(end, black="Ginny", white="Ginny", winner=winner, ending="resign")
    return game_sgf(end, black="Ginny", white="Ginny")
