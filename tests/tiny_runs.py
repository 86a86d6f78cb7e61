"""Training runs that take a second or two, and ways to watch them."""

import subprocess
from contextlib import contextmanager

import psutil
from commands import YTRAIN
from waiting import PATIENCE_SECONDS, wait_for

from ytrain.config.arguments import as_arguments
from ytrain.metrics import read_metrics
from ytrain.selfplay.training.launch import train

TINY = {
    "cluster": "inline",
    "log_steps": 5,
    "network.width": 16,
    "network.depth": 1,
    "boards.max_cells": 28,
    "search.simulations": 4,
    "search.candidates": 4,
    "selfplay.games": 4,
    "replay.min_positions": 50,
    "learner.batch": 16,
    "strength.pairs": 0,
    "wandb.mode": "disabled",
}


def tiny_arguments(run, **options):
    return as_arguments({**TINY, "run": run, **options})


def tiny_train(run, **options):
    return train(run, **{**TINY, **options})


def steps_logged(run):
    return [row["step"] for row in read_metrics(run)]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def actors_under(process):
    """The processes of the self-play actors, by the titles that Ray gives them."""
    actors = []
    for child in process.children(recursive=True):
        try:
            if "".join(child.cmdline()).startswith("ray::SelfPlay"):
                actors.append(child)
        except psutil.Error:
            continue
    return actors


class Training(psutil.Popen):
    """The command, running."""

    def _rows(self):
        return read_metrics(self.folder) if self.folder.is_dir() else []

    def row_where(self, condition):
        """Wait for a new row of the metrics that meets the condition."""
        seen = len(self._rows())

        def found():
            assert self.poll() is None, self.communicate()
            return next(filter(condition, self._rows()[seen:]), None)

        return wait_for(found)

    def finish(self):
        """Its exit code, standard output and standard error."""
        out, errors = self.communicate(timeout=PATIENCE_SECONDS)
        return self.poll(), out, errors


@contextmanager
def training(run, popen=None, prefix=(), **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [*prefix, YTRAIN, "train", *tiny_arguments(run, **{"minutes": 60, **options})]
    with Training(command, process_group=0, **pipes, **(popen or {})) as process:
        process.folder = run
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()
