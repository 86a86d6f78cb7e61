"""This module manages a run's folder: its lock, config, metrics, models and games."""

import itertools
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
import yaml

from ytrain.config.files import read_config
from ytrain.errors import YtrainError
from ytrain.metrics import read_metrics
from ytrain.model import Model
from ytrain.records import Record
from ytrain.records.reader import stored_games
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.run.checkpoints import Checkpoint, load_newest_checkpoint
from ytrain.snapshots import NEWEST, SNAPSHOTS, run_snapshots, snapshot_path
from ytrain.system.files import make_folder, user_path, write_atomic
from ytrain.system.process import say

RUN_FORMAT = 4
# These are the options that each version of RUN_FORMAT added. A run that was saved in an earlier
# format gets the values given here, which keep its behaviour unchanged.
_ADDED_OPTIONS: dict[int, dict[str, dict[str, Any]]] = {
    2: {
        "selfplay": {"fair_share": 0, "leaning": 1},
        "replay": {"evenness": 0},
        "learner": {"optimiser": "muon"},
    },
    3: {"network": {"outputs": {}}, "search": {"method": "gumbel"}},
    4: {},  # Format 4 added only data_board, whose default suits older runs.
}
_OWN_NAMES = ("config.yaml", "metrics.jsonl", NEWEST, SNAPSHOTS, "checkpoints", "games")
_PER_COMMAND = ("run", "json")  # options that are not saved for later commands to inherit
_LOCK_SECONDS = 0.2  # `is_locked` holds the lock for a moment, which must not stop a run
_NUMBERED = r"step-(\d+)\.(?:safetensors|sgf)"
_HALF_WRITTEN = rf"\.(?:{_NUMBERED}|config\.yaml|metrics\.jsonl|model\.safetensors)\.\d+\.tmp"


class RunDirectory:
    """This class reads and writes the files of one run. Its folder need not exist yet."""

    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path)
        self.checkpoints = self.path / "checkpoints"
        self.model, self.data = self.path / NEWEST, self.path / "data"
        self._config, self._metrics = self.path / "config.yaml", self.path / "metrics.jsonl"
        self._overflow, self.cluster_log = self.path / "diverged.txt", self.path / "cluster.log"

    def saved_config(self) -> dict[str, Any] | None:
        """Return the options that the run last trained with, or None if the run is new."""
        saved = read_config(self._config) if self._config.is_file() else {}
        if type(version := saved.pop("run_format", None)) is not int:
            if found := next((name for name in _OWN_NAMES if (self.path / name).exists()), None):
                raise YtrainError(
                    f"{self.path} holds {found}, but no run's config.yaml; choose another run="
                )
            return None
        if version > RUN_FORMAT:
            raise YtrainError(f"the run {self.path} was made by a newer ytrain; upgrade to use it")
        # In every format the last option is wandb.entity, so a file without it has been cut short.
        last = saved["wandb"].get("entity", ...) if isinstance(saved.get("wandb"), dict) else ...
        whole = (b"\n", b"null", b"~")  # a file with any other ending may be cut off mid-value
        if last is ... or not self._config.read_bytes().rstrip(b" ").endswith(whole):
            raise YtrainError(f"{self._config} is cut short; restore it, or {self._resume_hint()}")
        for later in range(max(version, 1) + 1, RUN_FORMAT + 1):
            for section, options in _ADDED_OPTIONS[later].items():
                if isinstance(saved.get(section), dict):
                    saved[section] = options | saved[section]
        return saved

    def last_checkpoint(self) -> Checkpoint | None:
        """Return the newest intact checkpoint, or None if the run has saved nothing yet.

        A run that has results but no usable checkpoint raises `YtrainError`, so that starting
        afresh cannot overwrite them.
        """
        checkpoint, damaged = load_newest_checkpoint(self.checkpoints)
        if checkpoint is None and damaged:
            raise YtrainError(
                f"every checkpoint in {self.checkpoints} is damaged; {self._resume_hint()}"
            )
        traces = self.model.exists() or run_snapshots(self.path) or read_metrics(self.path)
        if checkpoint is None and (traces or any(self.path.glob("games/*"))):
            raise YtrainError(f"{self.path} has no checkpoint left; {self._resume_hint()}")
        for path in damaged:
            say(f"A damaged checkpoint was set aside as {path}.")
        return checkpoint

    def _resume_hint(self) -> str:
        models = [*run_snapshots(self.path), *[self.model] * self.model.exists()]
        if not models:
            return "choose another run="
        new, newest = (shlex.quote(str(path)) for path in (f"{self.path.resolve()}-2", models[-1]))
        return f"go on from its newest model in a new run: ytrain train run={new} init={newest}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the run's lock, or raise `YtrainError` if another run holds it.

        The operating system frees the lock however the process ends, so it is never stale.
        """
        lock = filelock.FileLock(make_folder(self.path) / ".lock")
        try:
            lock.acquire(timeout=_LOCK_SECONDS)
        except filelock.Timeout:
            raise YtrainError(f"another run is using {self.path}") from None
        except OSError as error:
            raise YtrainError(f"cannot write in {self.path}: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    def is_locked(self) -> bool:
        """Say whether a run is training in this folder now."""
        if not (path := self.path / ".lock").exists():
            return False
        try:
            with filelock.FileLock(path, blocking=False):
                return False
        except OSError as error:  # Any error but a timeout means that the folder is read-only.
            return isinstance(error, filelock.Timeout)

    @property
    def has_overflowed(self) -> bool:
        """Say whether the run last ended because its network's numbers were not finite."""
        return self._overflow.is_file()

    def note_overflow(self, cause: str) -> None:
        write_atomic(self._overflow, f"{cause}\n")

    def save_config(self, config: TrainConfig) -> None:
        values = {key: value for key, value in asdict(config).items() if key not in _PER_COMMAND}
        text = yaml.safe_dump({"run_format": RUN_FORMAT, **values}, sort_keys=False)
        write_atomic(self._config, text)

    def rewind(self, step: int, later_data: Sequence[Path] = ()) -> None:
        """Move the files and metrics from after `step` into `rewound/`, as the run will redo them.

        The data files `later_data` go there too. Any half-written temporary files are deleted.
        """
        later = list(later_data)
        self._overflow.unlink(missing_ok=True)
        for folder in (self.path, self.checkpoints, self.path / SNAPSHOTS, self.path / "games"):
            for path in list(folder.glob("*")):
                numbered = re.fullmatch(_NUMBERED, path.name)
                if re.fullmatch(_HALF_WRITTEN, path.name):
                    path.unlink()
                elif numbered and folder != self.path and int(numbered[1]) > step:
                    later.append(path)
        rows = read_metrics(self.path)
        kept = [row for row in rows if row["step"] <= step]
        if later or kept != rows:
            places = (self.path / "rewound" / str(number) for number in itertools.count(1))
            aside = next(place for place in places if not place.exists())
            write_atomic(aside / self._metrics.name, _lines([r for r in rows if r["step"] > step]))
            for path in later:
                path.replace(make_folder(aside / path.parent.name) / path.name)
            say(f"What came after the checkpoint at step {step:,} was moved to {aside}.")
        write_atomic(self._metrics, _lines(kept))

    def data_files(self) -> list[Path]:
        """Return the files of the games that `saving.data=true` has kept."""
        return sorted(self.data.glob("games-*.parquet"))

    def game_files(self) -> list[Path]:
        """Return the SGF files of the games that were saved with the snapshots, oldest first."""
        return sorted(p for p in self.path.glob("games/*.sgf") if re.fullmatch(_NUMBERED, p.name))

    def log(self, row: dict[str, Any]) -> None:
        """Append a row to metrics.jsonl."""
        try:
            with self._metrics.open("a") as file:
                file.write(_lines([row]))
        except OSError as error:
            raise YtrainError(f"cannot write {self._metrics}: {error.strerror}") from None

    def save_snapshot(self, model: Model, games: str) -> Path:
        """Save a model and the SGF text `games`, in files named after the model's training step.

        Return the model's path.
        """
        step = model.training["step"]
        model.save(snapshot_path(self.path, step))
        if games:
            write_atomic(self.path / "games" / f"step-{step:09}.sgf", games)
        return snapshot_path(self.path, step)


def sample_games(file: Path, count: int) -> list[Record]:
    """Return the last games of one of a run's `game_files`, without any that cannot be read."""
    games = []
    with suppress(YtrainError):
        for game in list(stored_games(file))[-count:]:
            with suppress(YtrainError):
                games.append(game())
    return games


def _lines(rows: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)
