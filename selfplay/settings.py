"""Work out a run's options from the command, the run's own saved config and its first model."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from ytrain.boards.families import is_builtin
from ytrain.errors import YtrainError
from ytrain.files import user_path
from ytrain.hydra_options import resolve
from ytrain.model import load_model
from ytrain.option_types import build
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.run_directory import RunDirectory

_FIXED_FOR_A_RUN = ("network.width", "network.depth", "network.features", "seed", "init")


def read_settings(arguments: Sequence[str]) -> TrainConfig:
    """A run that exists supplies the defaults, so `run=DIR` alone resumes it as it was."""
    first = resolve("train", TrainConfig, arguments)
    run = RunDirectory(build(str, first["run"], "run"))
    saved = run.saved_config()
    inherited: dict[str, Any] = {k: v for k, v in (saved or {}).items() if k in ("seed", "init")}
    if saved and saved.get("init"):
        inherited["network"] = saved.get("network", {})
    elif not saved and first["init"]:  # a model brings its architecture, whatever the preset says
        inherited["network"] = asdict(load_model(str(first["init"])).architecture)
    values = resolve("train", TrainConfig, arguments, saved, inherited)
    values.pop("run_format", None)  # so that --config can take another run's config.yaml
    config: TrainConfig = build(TrainConfig, {**values, "run": first["run"]})
    if saved:
        _require_same(config, saved, f"the run {run.path}")
    elif config.init:
        _require_same(config, inherited, f"the model {config.init}")
    # Whole paths let the run resume from any folder.
    named = (n if is_builtin(n) else str(user_path(n).absolute()) for n in config.boards.named)
    return replace(config, boards=replace(config.boards, named=tuple(named)))


def _require_same(config: TrainConfig, stored: dict[str, Any], owner: str) -> None:
    for key in _FIXED_FOR_A_RUN:
        *group, name = key.split(".")
        holder, values = (config.network, stored.get("network", {})) if group else (config, stored)
        wanted = getattr(holder, name)
        had = values.get(name, wanted)
        if _shown(had) != _shown(wanted):
            raise YtrainError(
                f"{key}={_shown(wanted)} does not fit {owner}, which has {key}={_shown(had)}"
            )


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(value)}]"
    return "null" if value is None else str(value)
