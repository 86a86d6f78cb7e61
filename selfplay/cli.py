"""This module implements the `ytrain train` command, which is a Hydra application."""

import argparse
import json
import os
import re
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import cast

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from ytrain.config.arguments import (
    CONF,
    Arguments,
    combinations,
    override_key,
    parse_arguments,
    swept_keys,
)
from ytrain.config.options import PRIMARY, compose_config, own_hydra, store_layers
from ytrain.errors import YtrainError, first_line
from ytrain.metrics import read_metrics
from ytrain.network.architecture import GINNY
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.run.settings import inheritance, settings_of
from ytrain.selfplay.training.launch import TrainResult, run_training
from ytrain.selfplay.training.summary import final_summary
from ytrain.system.files import make_folder
from ytrain.system.process import (
    environment,
    only_results_on_stdout,
    print_result,
    result_stream,
    say,
)

_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")
_FAILED_ELO = -10_000.0  # the objective of a job that failed; Optuna refuses NaN
_REQUEUES = "hydra.launcher.max_num_timeout"
_LONGEST_FOLDER = 200  # file systems allow 255 bytes


def _folder_name(options: list[str]) -> str:
    """Return the folder name for the job of a sweep that has these `key=value` options.

    If the name has to be shortened or have characters replaced, a hash is added to keep it unique.
    """
    whole = "_".join(options)
    plain = re.sub(r"[^A-Za-z0-9_.=-]+", "_", whole)[:_LONGEST_FOLDER]
    return whole if plain == whole else f"{plain}-{sha256(os.fsencode(whole)).hexdigest()[:8]}"


class _EndSweep(SystemExit):
    """This exception ends a whole sweep. Its argument is the error that caused it, or a message.

    It is not an `Exception`, because Hydra's launchers catch those and go on to the next job. In a
    Slurm job it ends the process with no traceback and no result, so the job can still be requeued.
    """


@dataclass
class _Job:
    """This is Hydra's task function. It can be pickled, for launchers that use other processes."""

    arguments: Arguments
    swept: list[str]  # the options whose values differ between the jobs
    needs_objective: bool  # whether the sweeper optimises what each job returns
    is_sweep: bool
    # Each job writes its result into this folder, since Hydra does not hand back what jobs return.
    results: Path | None = None

    def settings(self, overrides: list[str]) -> TrainConfig:
        """Return the checked options of the job that has these overrides.

        Each job of a sweep gets a folder named after its swept values. Repeating the command
        therefore finds the same folders, and resumes the jobs in them.
        """
        values = (re.sub(r"='(.*)'$", r"=\1", o.lstrip("+")) for o in overrides)
        swept = [value for value in values if override_key(value) in self.swept]
        config = settings_of(replace(self.arguments, overrides=overrides), _folder_name(swept))
        if swept and config.wandb.group is None:
            group = Path(config.run).resolve().parent.name
            config = replace(config, wandb=replace(config.wandb, group=group))
        if self.needs_objective and not config.strength.pairs:
            raise YtrainError("this sweeper needs a strength reading; set strength.pairs above 0")
        return config

    def __call__(self, _: DictConfig) -> float | None:
        """Train one job, and return its last measured strength in Elo, if it has one.

        The config that Hydra passes in is ignored, and the options are composed again from the
        job's overrides. That lets a resumed job use the options saved in its own folder as
        defaults.
        """
        try:
            config = self.settings(list(HydraConfig.get().overrides.task))
            with only_results_on_stdout():  # A launcher may run the job in another process.
                result = self._train(config)
        except (YtrainError, OSError, MemoryError) as error:
            raise _EndSweep(error) from None
        if result is None:
            return _FAILED_ELO
        if not result.finished:
            raise _EndSweep("The job was stopped, and has been saved.")
        readings = (
            row["strength_elo"] for row in read_metrics(result.run) if "strength_elo" in row
        )
        return [None, *readings][-1]

    def _train(self, config: TrainConfig) -> TrainResult | None:
        """Train and report one job. In a sweep, return None if it fails, so the others go on."""
        if config.network.design != GINNY and {"network.width", "network.depth"} & {
            *self.arguments.keys
        }:
            say("network.width and network.depth size Ginny alone; use network.options.NAME=.")
        try:
            result = run_training(config)
        except (YtrainError, OSError, MemoryError) as error:
            if not self.is_sweep:
                raise
            say(f"The job {config.run} failed: {error}")
            self._record({"run": config.run, "finished": False, "error": str(error)})
            return None
        self._record(vars(result))
        if not config.json:
            print_result(final_summary(config, result))
        return result

    def _record(self, result: dict[str, object]) -> None:
        if self.results:
            number = OmegaConf.select(cast(DictConfig, HydraConfig.get()), "job.num", default=0)
            with suppress(OSError):  # A Slurm job may outlive the command, and so its folder.
                (self.results / f"{number:09}").write_text(json.dumps(result, default=str))


def train(words: list[str]) -> None:
    """Run `ytrain train` with these command-line words, as one run or as a sweep."""
    flags, multirun, words = _hydra_flags(words)
    arguments = parse_arguments("train", TrainConfig, words, multirun)
    swept = swept_keys(arguments.overrides)
    fixed = [o for o in arguments.overrides if override_key(o) not in swept]
    settings = compose_config(replace(arguments, overrides=fixed)).hydra
    multirun |= str(settings.mode).endswith("MULTIRUN")
    sweeper = settings.runtime.choices["hydra/sweeper"]
    params = [f"{key}={value}" for key, value in (settings.sweeper.get("params") or {}).items()]
    job = _Job(arguments, swept + swept_keys(params), multirun and sweeper != "basic", multirun)
    # Check every job's options before the first job starts. Only the basic sweeper's jobs can be
    # listed in advance, so for other sweepers only the fixed options are checked.
    jobs = [fixed]
    if multirun and sweeper == "basic":
        listed = [param for param in params if override_key(param) not in arguments.keys]
        jobs = combinations(replace(arguments, overrides=listed + arguments.overrides))
    config, *_ = [job.settings(overrides) for overrides in jobs]
    if sweeper == "optuna":
        flags.append("hydra.sweeper.direction=maximize")
    launcher = settings.runtime.choices["hydra/launcher"]
    if (
        launcher == "submitit_slurm"
        and not settings.launcher.max_num_timeout
        and _REQUEUES not in arguments.keys
    ):
        flags.append(f"{_REQUEUES}=1000")  # By default a job that reaches its time limit just ends.
    with ExitStack() as stack:
        if any(flag.startswith(("--cfg", "--info", "--hydra-help")) for flag in flags):
            stack.enter_context(redirect_stdout(result_stream()))  # Hydra prints the result.
        elif config.json or multirun:
            shared = make_folder(Path(config.run).parent) if multirun else None
            job.results = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=shared))
            )
        _run_hydra(job, flags, None if multirun else inheritance(arguments)[2])
        files = sorted(job.results.iterdir()) if job.results else []
        runs = [json.loads(file.read_text()) for file in files]
    if launcher.startswith("submitit") and not config.json:  # The jobs printed into their own logs.
        for run in (run for run in runs if "error" not in run):
            print_result(f"{run['run']} finished at step {run['step']:,}.")
    if runs and config.json:
        print_result(json.dumps({"runs": runs} if multirun else runs[0]))
    if failed := [run for run in runs if "error" in run]:
        names = ", ".join(run["run"] for run in failed)
        count, cause = f"{len(failed)} of {len(runs)}", failed[0]["error"]
        raise YtrainError(f"{count} jobs failed: {names}; the first because {cause}")


def _hydra_flags(words: list[str]) -> tuple[list[str], bool, list[str]]:
    """Return the flags to pass on to Hydra, whether they ask for a sweep, and the other words."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=_INFO)
    for flag in (["--multirun", "-m"], ["--resolve"], ["--hydra-help"]):
        parser.add_argument(*flag, action="store_true")
    words = [{"-cd": "--config-dir", "-cn": "--config-name"}.get(word, word) for word in words]
    words = [
        "--info=all" if w == "--info" and n not in _INFO else w
        for w, n in zip(words, [*words[1:], ""], strict=False)
    ]
    try:
        known, others = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise YtrainError(str(error)) from None
    given = {f"--{key.replace('_', '-')}": value for key, value in vars(known).items() if value}
    return [k if v is True else f"{k}={v}" for k, v in given.items()], known.multirun, others


def _run_hydra(job: _Job, flags: list[str], inherited: dict[str, object] | None) -> None:
    """Run `job` through `hydra.main`, which reads its arguments from `sys.argv`."""

    def task(config: DictConfig) -> float | None:
        return job(config)

    # Hydra needs all overrides to be adjacent, so any that are among the flags go last.
    flags.sort(key=lambda flag: not flag.startswith("-"))
    command, sys.argv = sys.argv, ["ytrain train", *flags, *job.arguments.overrides]
    try:
        with own_hydra(), environment(HYDRA_FULL_ERROR="1"):
            store_layers(job.arguments, inherited)
            hydra.main(str(CONF), PRIMARY, version_base="1.3")(task)()
    except _EndSweep as end:
        if isinstance(end.args[0], Exception):
            raise end.args[0] from None
    except ValueError as error:  # Hydra and its plug-ins raise this for bad flags and search spaces
        raise YtrainError(first_line(error)) from error
    except RuntimeError as error:
        if not type(error).__module__.startswith("submitit"):
            raise
        raise YtrainError(
            f"a job did not finish: {first_line(error)} Its logs are in the sweep's folder, under"
            " .submitit, and the same command resumes it"
        ) from error
    finally:
        sys.argv = command
