"""The training loop: take in games, learn from them, report and save."""

import time
from collections.abc import Callable

from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.eval.match import play_match
from ytrain.model import Model
from ytrain.players import Ginny
from ytrain.records import game_sgf
from ytrain.rules import Position
from ytrain.selfplay.checkpoints import save_checkpoint
from ytrain.selfplay.config import StrengthConfig, TrainConfig
from ytrain.selfplay.game import Game
from ytrain.selfplay.meter import Meter
from ytrain.selfplay.placement import make_recipe
from ytrain.selfplay.progress import Progress
from ytrain.selfplay.ray_messages import ClusterError
from ytrain.selfplay.run_directory import RunDirectory
from ytrain.selfplay.run_state import RunState
from ytrain.selfplay.source import GameSource
from ytrain.selfplay.wandb_mirror import Mirror


def measure_strength(model: Model, config: StrengthConfig) -> dict[str, float]:
    if not config.pairs:
        return {}
    player = Ginny(model, config.simulations, seed=0)
    match = play_match(player, config.opponent, config.board, config.pairs)
    return {"strength_wins": match.wins, "strength_games": match.games, "strength_elo": match.elo}


class Loop:
    def __init__(
        self,
        config: TrainConfig,
        run: RunDirectory,
        state: RunState,
        source: GameSource,
        progress: Progress,
        mirror: Mirror,
    ) -> None:
        self._config, self._run, self._state, self._source = config, run, state, source
        self._progress, self._mirror, self._meter = progress, mirror, Meter(state)
        self._saved_at, self._saved_step = state.seconds, state.learner.step
        self._games_saved = state.replay.tally.games
        self._snapshots = self._snapshots_due()

    def train(self, stopped: Callable[[], bool]) -> None:
        state, seed = self._state, self._state.next_actor_seed()
        self._source.start(
            make_recipe(self._config), state.learner.average, state.total_steps, seed
        )
        try:
            self._run_until(stopped)
        except YtrainError as error:
            intact = f"the checkpoint at step {self._saved_step:,} is intact, and can be resumed"
            raise YtrainError(f"{error} ({intact})") from None

    def save(self) -> None:
        state = self._state
        save_checkpoint(self._run.checkpoints, state.checkpoint(), self._config.saving.checkpoints)
        self._saved_at, self._saved_step = state.seconds, state.learner.step
        state.model().save(self._run.model)

    def _run_until(self, stopped: Callable[[], bool]) -> None:
        config, state = self._config, self._state
        try:
            while not (stopped() or config.is_finished(state.learner.step, state.seconds)):
                self._turn()
        except ClusterError:
            if not stopped():  # else the whole machine is shutting down
                self._close(rate=False)  # the learner is sound, so keep its work
                raise
        self._close(rate=not stopped())

    def _turn(self) -> None:
        config, state, began = self._config, self._state, time.monotonic()
        games = self._source.collect(state.replay.lead(config.learner.batch))
        self._meter.count(state.replay.add(games, state.total_steps))
        learning = state.replay.lead(config.learner.batch) >= 0
        if learning:
            self._step()
        if learning or self._source.playing:
            state.seconds += time.monotonic() - began
        self._progress.tick(state.seconds, state.learner.step, state.replay.tally.games)

    def _step(self) -> None:
        config, state = self._config, self._state
        # Rows and checkpoints come before a step, so the run's end always has one left to report.
        if self._meter.losses and state.learner.step % config.log_steps == 0:
            self._log(self._snapshot(rate=True) if self._snapshots_due() > self._snapshots else {})
        if state.seconds - self._saved_at >= config.saving.minutes * 60:
            self.save()
        self._meter.losses.append(state.train())
        # Games from weights older than max_age are dropped, so newer ones must be out by then.
        if state.learner.step % min(config.actors.publish_steps, config.replay.max_age) == 0:
            self._source.publish(state.learner.average, state.total_steps)

    def _close(self, rate: bool) -> None:
        if self._meter.losses:
            self._log(self._snapshot(rate))
        self.save()

    def _log(self, strength: dict[str, float]) -> None:
        row = {**self._meter.row(), **self._source.statistics(), **strength}
        self._run.log(row)
        self._mirror(row)
        self._progress.show(row)

    def _snapshots_due(self) -> int:
        return int(self._state.seconds / 60 / self._config.saving.snapshot_minutes)

    def _snapshot(self, rate: bool) -> dict[str, float]:
        """Keep the model for ladders, with some of its games, and measure its strength."""
        model, self._snapshots = self._state.model(), self._snapshots_due()
        self._run.save_snapshot(model, self._newest_games())
        return measure_strength(model, self._config.strength) if rate else {}

    def _newest_games(self) -> str:
        replay = self._state.replay
        count = min(self._config.saving.games, replay.tally.games - self._games_saved)
        self._games_saved = replay.tally.games
        return "".join(map(_record, replay.games[max(len(replay.games) - count, 0) :]))


def _record(game: Game) -> str:
    try:
        position = Position.start(make_board(game.board))
        for move in game.moves.tolist():
            position = position.play(move)
    except YtrainError:  # its board file has gone or changed, which need not stop the run
        return ""
    if position.winner is None:  # it was cut short
        return game_sgf(position, black="Ginny", white="Ginny", winner=game.winner, ending="resign")
    return game_sgf(position, black="Ginny", white="Ginny")
