"""This module holds the training loop, which takes in games, learns, reports and saves."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ytrain.cluster.failures import ClusterError
from ytrain.compiled import clock
from ytrain.errors import YtrainError
from ytrain.metrics import read_metrics
from ytrain.model import Model, load_model
from ytrain.network.backends import flops_per_cell, initial_weights, make_evaluator
from ytrain.network.evaluator import Evaluator
from ytrain.network.learner import Learner, Prepared
from ytrain.network.learner_config import LearnerConfig
from ytrain.network.losses import LOSSES
from ytrain.network.warm_start import warm_start
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.data.predictions import policy_health, with_teacher_targets
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.backends import AnyActor
from ytrain.selfplay.games.cuda.actor import CudaActor, plays_in_cuda
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.games.replay import ReplayBuffer
from ytrain.selfplay.games.source import GameSource
from ytrain.selfplay.games.usage import ProcessMeter
from ytrain.selfplay.run.checkpoints import Checkpoint, save_checkpoint
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.training.origin import Origin
from ytrain.selfplay.training.placement import make_recipe
from ytrain.selfplay.training.readings import try_reading
from ytrain.selfplay.training.reporter import Reporter
from ytrain.system.process import say
from ytrain.system.signals import Stop

if TYPE_CHECKING:
    from ytrain.selfplay.data.parquet import DatasetWriter

_SAMPLING, _ACTORS = 1, 2  # parts of the seeds, which keep the two random streams apart
_HEALTH_POSITIONS = 32  # the positions on which each row of the metrics measures the policy


class Trainer:
    """The trainer holds all that a checkpoint saves: learner, replay buffer, RNG and totals.

    Each turn of its loop collects finished games into the replay buffer, and takes one gradient
    step if the buffer has credit for a batch. Each new position adds credit for `replay.reuse`
    samples, and each step spends credit for one batch. The actors and the saved model get the
    moving average of the learner's weights.
    """

    def __init__(
        self,
        config: TrainConfig,
        learner: LearnerConfig,
        run: RunDirectory,
        checkpoint: Checkpoint | None,
    ) -> None:
        self._config, self._run, self._resumed = config, run, checkpoint is not None
        self._origin = Origin(checkpoint.facts.get("origin") if checkpoint else None)
        if checkpoint and "origin" not in checkpoint.facts and config.init:
            self._origin.add_model("init", config.init, None)  # An older ytrain began this run.
        init = None if checkpoint else config.init
        start, self._start_notice = _first_model(config, init, self._origin)
        # These are the totals of the training behind the starting model. The schedules of board
        # size and learning rate continue from that model's number of steps.
        self._earlier = {"steps": 0, "minutes": 0} | {
            key.removeprefix("total_"): value
            for key, value in start.training.items()
            if key.startswith("total_")
        }
        self._recipe = make_recipe(config)
        load = self._recipe.load(learner.batch)
        self.learner = Learner(
            start.architecture, start.weights, learner, self._earlier["steps"], load
        )
        # These settings apply when the run learns from stored games (`data`). Such games are cheap
        # to read, so there is no need to reuse them: a position is trained on once, on average, in
        # each pass over the data. The replay buffer keeps as many of them as it can hold.
        offline = replace(config.replay, share=1, reuse=1, min_positions=1)
        self.replay, self.seconds = ReplayBuffer(offline if config.data else config.replay), 0.0
        self._spent: dict[str, float] | None = dict.fromkeys(
            ("cpu_seconds", "evaluations", "flops"), 0
        )
        self._teacher = _teacher(config, self._recipe, self._origin) if config.teacher else None
        self._rng, self._actors_started = np.random.default_rng((config.seed, _SAMPLING)), 0
        # These are the names of the files of saved games that existed at the checkpoint. A
        # checkpoint from an older ytrain does not list them.
        self._data_files = checkpoint.facts.get("data_files") if checkpoint else None
        if checkpoint:
            self._restore(checkpoint)
        self._saved_at, self._saved_step = self.seconds, self.learner.step
        self._writer = _data_writer(run) if config.saving.data and not config.data else None
        self._earlier_passes = 0  # the passes over `data` before this command resumed the run
        self._next_batch: Future[Prepared] | None = None

    @property
    def total_steps(self) -> int:
        """Return this run's steps plus those of any model that it was warm-started from."""
        return int(self._earlier["steps"]) + self.learner.step

    def model(self) -> Model:
        """Return the averaged weights as a model, with a record of the training behind them."""
        totals = self.replay.totals
        own = {"minutes": self.seconds / 60, "positions": totals.positions, **(self._spent or {})}
        training: dict[str, float] = {
            "step": self.learner.step,
            "games": totals.games,
            "total_steps": self.total_steps,
        }
        for key, value in own.items():
            training[key] = round(value, 3)
            # The total is unknown if the model that the run started from did not record it.
            if key in self._earlier or not self._earlier["steps"]:
                training[f"total_{key}"] = round(self._earlier.get(key, 0) + value, 3)
        return Model(
            self.learner.architecture, self.learner.average, training, self._origin.as_dict()
        )

    def rewind(self) -> None:
        """Set aside all that the run wrote after its checkpoint, since it will be made again."""
        known = self._data_files
        later = [] if known is None else [f for f in self._run.data_files() if f.name not in known]
        self._run.rewind(self.learner.step, later)
        self._earlier_passes = max(
            (row.get("passes", 0) for row in read_metrics(self._run.path)), default=0
        )

    def train(
        self,
        source: GameSource,
        stop: Stop,
        callbacks: Sequence[object] = (),
        wait_for_compiler: Callable[[], object] = lambda: None,
    ) -> None:
        """Train until the run reaches its limit or is stopped, and then save.

        Nothing is written or printed until a brief trial of the options has succeeded and the
        cluster has answered. `wait_for_compiler` returns once any other process that compiles the
        gradient has ended.
        """
        config, run, step = self._config, self._run, self.learner.step
        with stop.at_once():
            self._warm_up(wait_for_compiler)
            source.connect()
        for name in config.data:
            from ytrain.selfplay.data.dataset import makers_of  # Arrow is slow to import.

            self._origin.add_data(name, makers_of(name))
        run.save_config(config)
        self.rewind()
        if self._resumed:
            say(f"Resuming {run.path} at step {step:,}, {self.seconds / 60:.1f} minutes in.")
        elif self._start_notice:
            say(self._start_notice)
        trained = {LOSSES[name].output for name, scale in config.learner.losses.items() if scale}
        for name in sorted(config.network.outputs.keys() - trained):
            say(f"No loss trains the output {name}; give one a weight in learner.losses.")
        with (
            Reporter(config, run, self.replay, self.seconds, callbacks) as reporter,
            ThreadPoolExecutor(1) as self._prefetcher,
        ):
            if not self._resumed:
                self._save()
                reporter.snapshot(self.model())
            self._actors_started += 1
            seed = (config.seed, _ACTORS, self.total_steps, self._actors_started)
            source.start(self._recipe, self.learner.average, self.total_steps, seed)
            self._meter = ProcessMeter()
            try:
                self._loop(source, reporter, lambda: stop.requested() or reporter.stop_requested)
            except YtrainError as error:
                intact = (
                    f"the checkpoint at step {self._saved_step:,} is intact, and can be resumed"
                )
                error.args = (f"{error} ({intact})",)
                raise

    def _loop(self, source: GameSource, reporter: Reporter, stopped: Callable[[], bool]) -> None:
        config, replay, lost = self._config, self.replay, None
        try:
            while not (stopped() or config.is_finished(self.learner.step, self.seconds)):
                began = clock()
                games = source.collect(lead := replay.lead(config.learner.batch))
                if lead < 0:
                    reporter.usage.add(learner_wait_seconds=clock() - began)
                reporter.count_games(replay.add(games, self.total_steps), self.total_steps)
                self._origin.add_games(games)
                if self._writer:
                    self._writer.add(games)
                learning = replay.lead(config.learner.batch) >= 0
                if learning:
                    self._step(source, reporter)
                if learning or source.playing:
                    self.seconds += clock() - began - reporter.take_drawing_seconds()
                reporter.tick(self.seconds, self.learner.step)
        except ClusterError as error:  # the learner is unharmed, so its work is saved first
            # Losing the cluster after a stop signal is no error: the machine is shutting down.
            lost = None if stopped() else error
        if reporter.has_news:
            self._report(source, reporter, snapshot=True, rate=not (lost or stopped()), last=True)
        self._save()
        if lost:
            raise lost

    def _step(self, source: GameSource, reporter: Reporter) -> None:
        """Report and save if either is due, and then take one gradient step."""
        config, learner = self._config, self.learner
        # Reports and checkpoints are made before the step rather than after it. When the run
        # reaches its limit, the final row of metrics then has at least one step to report.
        by_steps = config.saving.snapshot_steps
        due = learner.step % by_steps == 0 if by_steps else reporter.snapshot_is_due(self.seconds)
        if reporter.has_news and (learner.step % config.log_steps == 0 or (by_steps and due)):
            self._report(source, reporter, due, rate=True)
        if reporter.stop_requested:
            return
        if self.seconds - self._saved_at >= config.saving.minutes * 60:
            self._save()
        batch, self._next_batch = self._next_batch or self._prefetch(), self._prefetch()
        self.replay.spend(config.learner.batch)
        reporter.count_step(learner.train(prepared := batch.result()))
        reporter.usage.add(trained_cells=prepared.cells)
        # The replay buffer drops games whose weights are more than `replay.max_age` steps old, so
        # the actors must be sent new weights at least that often.
        if learner.step % min(config.actors.publish_steps, config.replay.max_age) == 0:
            source.publish(learner.average, self.total_steps)

    def _prefetch(self) -> Future[Prepared]:
        """Sample the next batch, and build it in a thread while the learner trains on this one."""
        picks, count = (
            self.replay.sample(self._config.learner.batch, self._rng),
            self.learner.shards,
        )
        rng = np.random.default_rng(self._rng.integers(2**63))

        def make() -> Prepared:
            shards = [make_examples(picks[k::count], rng) for k in range(count)]
            return self.learner.prepare(
                [with_teacher_targets(self._teacher, s) for s in shards]
                if self._teacher
                else shards
            )

        return self._prefetcher.submit(make)

    def _report(
        self, source: GameSource, reporter: Reporter, snapshot: bool, rate: bool, last: bool = False
    ) -> None:
        reporter.usage.add(source.take_usage(), **self._meter.take())
        if self._spent is not None:
            usage = reporter.usage
            # A step costs a forward pass, and twice that again for the gradient.
            flops = flops_per_cell(self.learner.architecture) * (
                usage["cells"] + 3 * usage["trained_cells"]
            )
            if self._teacher:
                flops += flops_per_cell(self._teacher.architecture) * usage["trained_cells"]
            self._spent = {
                k: v + (flops if k == "flops" else usage[k]) for k, v in self._spent.items()
            }
            # If the design's FLOPs cannot be counted, the figure is left out rather than wrong.
            if math.isnan(flops):
                self._spent.pop("flops", None)
        figures = {"learning_rate": self.learner.rate, **(self._spent or {}), **source.statistics()}
        figures |= self._policy_health()
        if "passes" in figures:
            figures["passes"] += self._earlier_passes
        model = self.model() if snapshot else None
        reporter.report(self.learner.step, self.seconds, figures, model, rate, last)

    def _policy_health(self) -> dict[str, float]:
        """Measure the model's policy on a position from each of the newest games."""
        if not (games := self.replay.games[-_HEALTH_POSITIONS:]):
            return {}
        rng = np.random.default_rng(self.learner.step)
        examples = make_examples([(g, int(rng.integers(g.positions))) for g in games], rng)
        self._evaluator.set_weights(self.learner.average)
        return policy_health(self._evaluator, examples)

    def _warm_up(self, wait_for_compiler: Callable[[], object]) -> None:
        """Try out the strength match, self-play and the learner before training begins.

        A bad option then fails at once, and the time spent compiling is not counted as training.
        """
        config, model, learner = self._config, self.model(), self.learner
        try_reading(model, config)
        # If Ray's actors play on a GPU, the trial game is played on the CPU instead. This process
        # must not use their GPU, and they compile their own code in any case.
        own = config.cluster == "inline" or not config.actors.gpus
        recipe = self._recipe if own else replace(self._recipe, device="cpu")
        small = replace(recipe, selfplay=replace(recipe.selfplay, games=1))
        if plays_in_cuda(recipe):
            actor: AnyActor = CudaActor(small, model.weights, 0, (0,))
            self._evaluator = make_evaluator(model.architecture, model.weights, device="cpu")
        else:
            self._evaluator = recipe.evaluator(model.weights)
            actor = Actor(small, model.weights, 0, (0,), self._evaluator)
        while not (games := actor.play(1)):
            pass
        actor.close()
        flops_per_cell(model.architecture)
        before, step = learner.to_arrays(), learner.step
        replay, rng = ReplayBuffer(config.replay), np.random.default_rng(0)
        replay.add(games, 0)
        examples = make_examples(replay.sample(1, rng), rng)
        wait_for_compiler()
        # Two steps are tried, because only the first starts from the initial state. The second
        # starts from a previous step's output, and so compiles anything else that later steps need.
        for _ in range(2):
            learner.train(learner.prepare([examples] * learner.shards))
        learner.restore(before, step, self._earlier["steps"])

    def _save(self) -> None:
        if self._writer:
            self._writer.flush()
        games, index = self.replay.to_arrays()
        parts = {"learner": self.learner.to_arrays(), "replay": games}
        arrays = {f"{part}/{k}": v for part, named in parts.items() for k, v in named.items()}
        facts: dict[str, Any] = {
            "step": self.learner.step,
            "seconds": self.seconds,
            "earlier": self._earlier,
            "spent": self._spent,
            "actors_started": self._actors_started,
            "rng": self._rng.bit_generator.state,
            "replay": index,
            "origin": self._origin.as_dict(),
            "data_files": [file.name for file in self._run.data_files()],
        }
        keep = self._config.saving.checkpoints
        save_checkpoint(self._run.checkpoints, Checkpoint(arrays, facts), keep)
        self._saved_at, self._saved_step = self.seconds, self.learner.step
        self.model().save(self._run.model)

    def _restore(self, checkpoint: Checkpoint) -> None:
        facts, arrays = checkpoint.facts, checkpoint.part("learner")
        if not self.learner.fits(arrays):
            raise YtrainError(
                f"the checkpoints of {self._run.path} do not fit the network in its config.yaml"
            )
        self._earlier, self.seconds = facts["earlier"], facts["seconds"]
        self._spent = facts.get("spent")  # checkpoints of format 1 do not record the compute spent
        self.learner.restore(arrays, facts["step"], self._earlier["steps"])
        self.replay.restore(checkpoint.part("replay"), facts["replay"])
        self._actors_started, self._rng.bit_generator.state = facts["actors_started"], facts["rng"]


def _first_model(config: TrainConfig, init: str | None, origin: Origin) -> tuple[Model, str | None]:
    """Return the model that the run starts from, and what to say about how it was made."""
    wanted = config.network.architecture
    if init is None:
        return Model(wanted, initial_weights(wanted, config.seed)), None
    model = load_model(init)
    origin.add_model("init", init, model)
    if model.architecture == wanted:
        return model, None
    start = warm_start(model.weights, model.architecture, wanted, config.seed)
    return Model(wanted, start.weights, model.training), start.describe(init)


def _teacher(config: TrainConfig, recipe: Recipe, origin: Origin) -> Evaluator:
    model, load = load_model(str(config.teacher)), recipe.load(config.learner.batch)
    origin.add_model("teacher", str(config.teacher), model)
    return make_evaluator(
        model.architecture, model.weights, "auto", "auto", config.learner.device, load
    )


def _data_writer(run: RunDirectory) -> "DatasetWriter":
    from ytrain.selfplay.data.parquet import DatasetWriter  # Arrow is slow to import.

    return DatasetWriter(run.data, {})
