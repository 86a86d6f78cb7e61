"""The training loop: take in games, learn from them, report and save."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from ytrain.boards import make_board
from ytrain.eval.match import play_match
from ytrain.model import Model
from ytrain.players import Ginny
from ytrain.records import game_sgf
from ytrain.rules import Position
from ytrain.selfplay.checkpoints import save_checkpoint
from ytrain.selfplay.config import StrengthConfig, TrainConfig
from ytrain.selfplay.meter import Meter
from ytrain.selfplay.run_directory import RunDirectory
from ytrain.selfplay.run_state import RunState
from ytrain.selfplay.source import GameSource

Report = Callable[[dict[str, Any]], None]


def is_finished(config: TrainConfig, state: RunState) -> bool:
    out_of_steps = config.steps is not None and state.learner.step >= config.steps
    return out_of_steps or state.seconds >= config.minutes * 60


def measure_strength(model: Model, config: StrengthConfig) -> dict[str, float]:
    if not config.pairs:
        return {}
    player = Ginny(model, config.simulations, seed=0)
    match = play_match(player, config.opponent, config.board, config.pairs)
    return {"strength_wins": match.wins, "strength_games": match.games, "strength_elo": match.elo}


class Loop:
    def __init__(
        self, config: TrainConfig, run: RunDirectory, state: RunState, reports: Sequence[Report]
    ) -> None:
        self._config, self._run, self._state, self._reports = config, run, state, reports
        self._meter = Meter(state)
        self._saved_at, self._games_saved = state.seconds, state.replay.tally.games
        self._snapshots = self._snapshots_due()

    def train(self, source: GameSource, stopped: Callable[[], bool]) -> None:
        config, state = self._config, self._state
        origin = time.monotonic() - state.seconds
        while not (stopped() or is_finished(config, state)):
            try:
                games = source.collect(state.replay.lead(config.learner.batch))
            except Exception:
                self._close(source, rate=False)  # the learner is sound, so keep its work
                if stopped():  # the signal reached the actors too
                    return
                raise
            self._meter.count(state.replay.add(games, state.total_steps))
            if state.replay.lead(config.learner.batch) >= 0:
                self._step(source)
            state.seconds = time.monotonic() - origin
        self._close(source, rate=not stopped())

    def save(self) -> None:
        save_checkpoint(
            self._run.checkpoints, self._state.checkpoint(), self._config.saving.checkpoints
        )
        self._state.model().save(self._run.model)
        self._saved_at = self._state.seconds

    def _step(self, source: GameSource) -> None:
        config, state = self._config, self._state
        # A full row is written only now, so that a run's end always has steps left to report.
        if self._meter.losses and state.learner.step % config.log_steps == 0:
            due = self._snapshots_due() > self._snapshots
            self._log(source, self._snapshot(rate=True) if due else {})
            if state.seconds - self._saved_at >= config.saving.minutes * 60:
                self.save()
        self._meter.losses.append(state.train())
        if state.learner.step % config.actors.publish_steps == 0:
            source.publish(state.learner.average, state.total_steps)

    def _close(self, source: GameSource, rate: bool) -> None:
        if self._meter.losses:
            self._log(source, self._snapshot(rate))
        self.save()

    def _log(self, source: GameSource, strength: dict[str, float]) -> None:
        row = {**self._meter.row(), **source.statistics(), **strength}
        self._run.log(row)
        for report in self._reports:
            report(row)

    def _snapshots_due(self) -> int:
        return int(self._state.seconds / 60 / self._config.saving.snapshot_minutes)

    def _snapshot(self, rate: bool) -> dict[str, float]:
        """Keep the model for ladders, with some of its games, and take a reading of its strength."""
        model, self._snapshots = self._state.model(), self._snapshots_due()
        self._run.save_snapshot(model, self._newest_games())
        return measure_strength(model, self._config.strength) if rate else {}

    def _newest_games(self) -> str:
        replay, records = self._state.replay, []
        count = min(self._config.saving.games, replay.tally.games - self._games_saved)
        self._games_saved = replay.tally.games
        for game in replay.games[max(len(replay.games) - count, 0) :]:
            position = Position.start(make_board(game.board))
            for move in game.moves.tolist():
                position = position.play(move)
            resigned = (
                {"winner": game.winner, "ending": "resign"} if position.winner is None else {}
            )
            records.append(game_sgf(position, black="Ginny", white="Ginny", **resigned))
        return "".join(records)
