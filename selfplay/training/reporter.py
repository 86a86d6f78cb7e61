"""This module sends metrics and snapshots to the run's folder, wandb, terminal and callbacks."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import reduce
from statistics import fmean
from typing import Any, Self

from ytrain.boards import make_board
from ytrain.drawing.picture import position_svg
from ytrain.errors import YtrainError
from ytrain.eval.match.match import play_match
from ytrain.eval.tracking import tracking
from ytrain.model import Model
from ytrain.players import Ginny
from ytrain.records import game_sgf
from ytrain.rules import Position
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.games.replay import ReplayBuffer
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.selfplay.games.usage import pace
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.training.progress import Progress
from ytrain.system.usage import Usage

_PICTURES = 4  # the number of games that are drawn for wandb with each snapshot


def check_callbacks(callbacks: Sequence[object]) -> None:
    def is_callback(one: object) -> bool:
        return callable(one) or hasattr(one, "on_metrics") or hasattr(one, "on_snapshot")

    if not (isinstance(callbacks, Sequence) and all(map(is_callback, callbacks))):
        raise YtrainError(
            "callbacks must be a list of functions, or of objects with on_metrics or on_snapshot"
        )


def measure_strength(model: Model, config: TrainConfig, trial: bool = False) -> dict[str, float]:
    """Play a short match against `strength.opponent`, and return its result as metrics.

    With `trial`, only one pair of games is played, as a check of the options. Any code that a full
    match would need is then compiled in advance.
    """
    reading = config.strength
    if not reading.pairs:
        return {}
    player, pairs = Ginny(model, reading.simulations, seed=0), 1 if trial else reading.pairs
    match = play_match(player, reading.opponent, reading.board, pairs, engines=config.engines)
    if trial:
        player.compile_ahead()
    return {"strength_wins": match.wins, "strength_games": match.games, "strength_elo": match.elo}


class Reporter(ExitStack):
    """A reporter gathers the trainer's figures into rows of metrics, and saves snapshots.

    It is a context manager, which opens and closes wandb and the progress display.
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
        self._losses: list[dict[str, float]] = []
        # For each game since the last row, this holds its number of positions, its board's number
        # of cells, and the age in training steps of the oldest weights that played it.
        self._games: list[tuple[int, int, int]] = []
        opponent = f"{config.strength.opponent} on {config.strength.board}"
        self._progress = Progress(config.minutes, opponent, config.steps)

    def __enter__(self) -> Self:
        config = self._config
        self._tracker = self.enter_context(tracking(config.wandb, self._run.path, asdict(config)))
        self.enter_context(self._progress)
        return self

    @property
    def has_news(self) -> bool:
        """Return whether any training step has been taken since the last row."""
        return bool(self._losses)

    def count_games(self, games: Sequence[Trajectory], step: int) -> None:
        self._games += [(game.positions, len(game.neighbours), step - game.step) for game in games]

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
            pictures = [position_svg(end, width=300) for end, _ in games[-_PICTURES:]]
            self._tracker.log_pictures("games_shown", pictures, step=model.training["step"])
        self._call("on_snapshot", model)

    def report(
        self,
        step: int,
        seconds: float,
        figures: dict[str, float],
        snapshot: Model | None,
        rate: bool,
    ) -> None:
        """Log a row of metrics that covers the time since the last row, and save any `snapshot`.

        With `rate`, the snapshot's strength is measured and added to the row.
        """
        row = self._row(step, seconds, figures)
        if snapshot:
            self._snapshot_at = seconds
            self.snapshot(snapshot)
            row |= measure_strength(snapshot, self._config) if rate else {}
        self._run.log(row)
        self._tracker.log(row)
        self._progress.show(row)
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
            positions, cells, ages = zip(*self._games, strict=True)
            row["game_length"], row["mean_cells"] = fmean(positions), fmean(cells, positions)
            row["mean_age"], row["max_age"] = fmean(ages), max(ages)
        self._row_at, self._losses, self._games = seconds, [], []
        return {key: float(f"{v:.6g}") if isinstance(v, float) else v for key, v in row.items()}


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
