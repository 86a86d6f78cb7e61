"""The folder that holds a run: its lock, config, metrics, models and games."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
import yaml

from ytrain.config_files import read_config
from ytrain.errors import YtrainError
from ytrain.files import make_folder, user_path, write_atomic
from ytrain.model import NEWEST, SNAPSHOTS, Model, snapshot_path
from ytrain.selfplay.config import TrainConfig

RUN_FORMAT = 1
_OWN_NAMES = ("config.yaml", "metrics.jsonl", NEWEST, SNAPSHOTS, "checkpoints", "games")
_PER_COMMAND = ("run", "json")  # never taken over from an earlier command


class RunDirectory:
    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path)
        self.checkpoints = self.path / "checkpoints"
        self.model = self.path / NEWEST
        self._config, self._metrics = self.path / "config.yaml", self.path / "metrics.jsonl"

    def saved_config(self) -> dict[str, Any] | None:
        """The options that the run last trained with; None if it is new."""
        saved = read_config(self._config) if self._config.is_file() else {}
        if type(version := saved.pop("run_format", None)) is not int:
            if found := next((name for name in _OWN_NAMES if (self.path / name).exists()), None):
                raise YtrainError(
                    f"{self.path} holds {found}, but no run's config.yaml; choose another run="
                )
            return None
        if version > RUN_FORMAT:
            raise YtrainError(f"the run {self.path} was made by a newer ytrain; upgrade to use it")
        return saved

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however the process ends, so it is never stale."""
        lock = filelock.FileLock(make_folder(self.path) / ".lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise YtrainError(f"another run is using {self.path}") from None
        except OSError as error:
            raise YtrainError(f"cannot write in {self.path}: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    def save_config(self, config: TrainConfig) -> None:
        values = {key: value for key, value in asdict(config).items() if key not in _PER_COMMAND}
        text = yaml.safe_dump({"run_format": RUN_FORMAT, **values}, sort_keys=False)
        write_atomic(self._config, text)

    def rewind(self, step: int) -> None:
        """Forget what happened after a checkpoint."""
        for folder in (self.path, self.checkpoints, self.path / SNAPSHOTS, self.path / "games"):
            for path in list(folder.glob("*")):
                numbered = re.fullmatch(r"step-(\d+)\.(safetensors|sgf)", path.name)
                half_written = re.fullmatch(r"\..+\.\d+\.tmp", path.name)
                if half_written or (numbered and folder != self.path and int(numbered[1]) > step):
                    path.unlink()
        rows = [row for row in read_metrics(self.path) if row["step"] <= step]
        write_atomic(self._metrics, "".join(json.dumps(row) + "\n" for row in rows))

    def log(self, row: dict[str, Any]) -> None:
        try:
            with self._metrics.open("a") as file:
                file.write(json.dumps(row) + "\n")
        except OSError as error:
            raise YtrainError(f"cannot write {self._metrics}: {error.strerror}") from None

    def save_snapshot(self, model: Model, games: str) -> None:
        step = model.training["step"]
        model.save(snapshot_path(self.path, step))
        if games:
            write_atomic(self.path / "games" / f"step-{step:09}.sgf", games)


def read_metrics(run: str | Path) -> list[dict[str, Any]]:
    """The rows of a run's metrics.jsonl, without any that a crash cut short."""
    path, rows = user_path(run) / "metrics.jsonl", []
    if not path.parent.is_dir():
        raise YtrainError(f"there is no run directory {path.parent}")
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict) and "step" in row:
            rows.append(row)
    return rows
