"""This module works out a run's options.

They come from the command line, from the run's saved config, and from any model named by `init`.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from shlex import quote
from typing import Any

from omegaconf import OmegaConf

from ytrain.boards.families import FAMILIES, is_builtin
from ytrain.config.arguments import Arguments, as_arguments, parse_arguments
from ytrain.config.files import flatten, has_chosen_name
from ytrain.config.options import compose_config, resolve
from ytrain.config.validation import build
from ytrain.errors import YtrainError
from ytrain.model import is_shipped, load_model
from ytrain.network.growth import can_grow
from ytrain.plugins import is_loaded, is_module
from ytrain.selfplay.config import NetworkConfig, TrainConfig
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.system.files import user_path

_GROUPS = ("network", "boards")  # Hydra's config groups, as in `boards=hex`
_SIZE = ("network.width", "network.depth", "network.features")
_NETWORK = ("network.design", "network.options", *_SIZE, "network.outputs")
_FIXED_FOR_A_RUN = (*_NETWORK, "seed", "init", "learner.optimiser")
# A finished run accepts changes to these options, as they would not have altered what it learnt.
_NOT_THE_RECIPE = ("preset", "init", "cluster", "plugins", "engines", "wandb")
_MOST_NAMED = 8
# The output `q` predicts the value of each move. Its loss gets this weight if the options need that
# loss but give it no weight.
_Q_WEIGHT = 1.5


def read_settings(words: Sequence[str]) -> TrainConfig:
    """Return the options of the run that these words of `ytrain train` describe."""
    return settings_of(parse_arguments("train", TrainConfig, words))


def settings_of(arguments: Arguments, folder: str = "") -> TrainConfig:
    """Return a run's checked options.

    If the run already exists, its saved options become the defaults, so `run=DIR` alone resumes it
    as it was. For a job of a `--multirun` sweep, `folder` is the job's own folder within `run`.
    """
    run, arguments, inherited = inheritance(arguments, folder)
    values = resolve(compose_config(arguments, inherited))
    values.pop("run_format", None)  # so that --config can take another run's config.yaml
    config: TrainConfig = build(TrainConfig, {**gather_plugin_shares(values), "run": run})
    config = _with_q(config)
    # Absolute paths let the run resume from any working directory.
    named = map(_whole_board, config.boards.named)
    config = replace(config, data_board=config.data_board and _whole_board(config.data_board))
    config = replace(
        config, boards=replace(config.boards, named=tuple(named)), init=_model_name(config.init)
    )
    plugins = (
        name if is_module(name) else str(user_path(name).resolve()) for name in config.plugins
    )
    data = tuple(str(user_path(name).resolve()) for name in config.data)
    config = replace(config, plugins=tuple(plugins), data=data, teacher=_model_name(config.teacher))
    if saved := RunDirectory(run).saved_config():
        saved["init"] = _model_name(saved.get("init"))
        _require_same(config, saved, _FIXED_FOR_A_RUN, f"the run {run}")
    elif config.init:
        # The trainer verifies the model later, once JAX has been given its share of a GPU.
        first = load_model(config.init, verify=False).architecture
        wanted = config.network.architecture
        if first.is_ginny and wanted.is_ginny and not can_grow(first, wanted):
            stored = {"network": NetworkConfig.values_for(first)}
            _require_same(config, stored, _SIZE, f"the model {config.init}")
    return config


def inheritance(arguments: Arguments, folder: str = "") -> tuple[str, Arguments, dict[str, Any]]:
    """Return the run's folder, the arguments, and the options that the run inherits.

    A run inherits from its saved config or, if it is new, from the model in `init`. Saved options
    override the preset, unless the command chooses another preset. A config group that the command
    chooses, such as `boards=hex`, replaces that whole section of the inherited options. If the
    command chooses no preset, the run's saved preset is added to the arguments that are returned.
    """
    first = compose_config(arguments)
    choices = dict(first.hydra.runtime.choices)
    OmegaConf.update(first, "preset", choices["preset"], force_add=True)
    values = resolve(first)
    run = build(str, values.get("run"), "run")
    run = str(user_path(run) / folder) if folder else run
    saved = RunDirectory(run).saved_config() or {}
    if saved:
        saved = _without_untrusted_code(run, saved, values, arguments)
    chosen = "preset" in arguments.keys or choices["preset"] != "default"
    if chosen and choices["preset"] != saved.get("preset"):
        kept = ("seed", "init", "network") if saved.get("init") else ("seed", "init")
        inherited = {key: saved[key] for key in kept if key in saved}
    else:
        inherited = dict(saved)
        if not chosen and saved.get("preset") in arguments.choices("preset"):
            overrides = [f"preset={saved['preset']}", *arguments.overrides]
            arguments = replace(arguments, overrides=overrides)
    if not saved and values.get("init"):  # the model's network overrides the preset's
        model = load_model(build(str, values["init"], "init"), verify=False)
        inherited["network"] = NetworkConfig.values_for(model.architecture)
        chosen_design = OmegaConf.select(compose_config(arguments, inherited), "network.design")
        # The model's own options would mean nothing to another design.
        if chosen_design != model.architecture.design:
            inherited["network"] = {"features": model.architecture.features}
    network = inherited.get("network")
    inherited = {k: v for k, v in inherited.items() if not (k in _GROUPS and choices.get(k))}
    # A group such as `network=small` does not set `network.outputs`, so that option is inherited
    # even when the group has replaced the rest of the section.
    if isinstance(network, dict) and "outputs" in network:
        inherited.setdefault("network", {"outputs": network["outputs"]})
    return run, arguments, {"preset": choices["preset"], **inherited}


def _without_untrusted_code(
    run: str, saved: dict[str, Any], given: dict[str, Any], arguments: Arguments
) -> dict[str, Any]:
    """Return a run's saved options, or refuse them if they would run code unknown to the user.

    A run's folder may come from someone else, so the plug-ins and engine commands that it names are
    used only if the user has supplied them too. `given` holds the command's options without the
    saved ones.
    """
    if odd := sorted(saved.keys() & {"hydra", "defaults"}):
        raise YtrainError(f"the config.yaml of {run} has the key {odd[0]}, which no run saves")
    needed = build(tuple[str, ...], saved.get("plugins"), "plugins")
    if given["plugins"] or "plugins" in arguments.keys:
        saved = saved | {"plugins": given["plugins"]}
    elif not all(map(is_loaded, needed)):
        (option,) = as_arguments({"plugins": needed})
        raise YtrainError(f"the run {run} needs plug-ins; if you trust them, give {quote(option)}")
    engines = build(dict[str, dict[str, Any]], saved.get("engines") or {}, "engines")
    strength = build(dict[str, Any], saved.get("strength") or {}, "strength")
    # The command may choose another opponent, whose program could still come from the saved run.
    opponents = (
        strength.get("opponent"),
        build(dict[str, Any], given["strength"], "strength").get("opponent"),
    )
    used = {engine_name(str(opponent)) for opponent in opponents}
    for name, engine in engines.items():
        key, own = f"engines.{name}.command", given["engines"].get(name, {}).get("command")
        if name.lower() in used and own != engine.get("command") and key not in arguments.keys:
            option = quote(f"{key}={engine.get('command')}")
            raise YtrainError(f"the run {run} starts a program; if you trust it, give {option}")
    return saved


def engine_name(player: str) -> str:
    """Return a PLAYER without its budget, which is how a GTP engine is named."""
    return player.strip().rsplit(":", 1)[0].lower()


def require_unchanged(config: TrainConfig, run: RunDirectory, step: int, seconds: float) -> None:
    """Refuse new options for a run that has no training left to apply them to."""
    saved, wanted = dict(flatten(run.saved_config() or {})), dict(flatten(asdict(config)))
    limits = {key: saved.get(key, wanted[key]) for key in ("minutes", "steps")}
    # A user may end a run that was stopped early by lowering `minutes` or `steps`. Changes to those
    # two limits are therefore accepted if the run has not reached its saved limits.
    ignored = _NOT_THE_RECIPE + (
        () if replace(config, **limits).is_finished(step, seconds) else (*limits,)
    )
    changed = [
        f"{key}={_shown(wanted.get(key))}"
        for key in saved | wanted
        # An option that the saved config lacks was added by a later ytrain, and is not a change.
        # The exception is an option that the user names, such as `learner.losses.NAME`.
        if (key in saved or has_chosen_name(key)) and key.partition(".")[0] not in ignored
        if _plain(saved.get(key)) != _plain(wanted.get(key))
    ]
    if changed:
        raise YtrainError(
            f"the run {run.path} has finished, so these options were not applied:"
            f" {' '.join(changed[:_MOST_NAMED])}. Start a new run with another run=, or train this"
            f" one further with a limit beyond its {seconds / 60:.1f} minutes and {step:,} steps"
        )


def _plain(value: object) -> object:
    """Return a value as YAML would give it back, with lists in place of tuples."""
    return json.loads(json.dumps(value))


def _with_q(config: TrainConfig) -> TrainConfig:
    """Add both the output `q` and its loss, if either is asked for or the search is `policy`."""
    network, losses = config.network, config.learner.losses
    if not (losses.get("q") or "q" in network.outputs or config.search.method == "policy"):
        return config
    if network.architecture.is_ginny:
        network = replace(network, outputs=network.outputs | {"q": "cell"})
    learner = replace(config.learner, losses=losses | {"q": losses.get("q", _Q_WEIGHT)})
    return replace(config, network=network, learner=learner)


def gather_plugin_shares(values: dict[str, Any]) -> dict[str, Any]:
    """Move each option `boards.NAME` that names a plug-in family into `boards.plugin_shares`."""
    if isinstance(boards := values.get("boards"), dict):
        for family in (boards.keys() & {*FAMILIES}) - FAMILIES.built_in.keys():
            boards["plugin_shares"] = boards.get("plugin_shares", {}) | {family: boards.pop(family)}
    return values


def _whole_board(name: str) -> str:
    return name if is_builtin(name) else str(user_path(name).absolute())


def _model_name(model: object) -> str | None:
    """Return a shipped model's name in lower case, or any other model's absolute path."""
    if not model:
        return None
    return str(model).lower() if is_shipped(model) else str(user_path(str(model)).resolve())


def _require_same(
    config: TrainConfig, stored: dict[str, Any], keys: Sequence[str], owner: str
) -> None:
    """Raise `YtrainError` if any of these options differs from the value that `owner` stored."""
    for key in keys:
        *group, name = key.split(".")
        wanted, had = asdict(config), stored
        for part in group:
            wanted, had = wanted[part], had.get(part, {})
        pairs = {key: (wanted[name], had.get(name, wanted[name]))}
        if name == "options":  # only stored options are compared, as a design may gain new ones
            pairs = {
                f"{key}.{k}": (wanted[name].get(k, v), v) for k, v in had.get(name, {}).items()
            }
        if name == "outputs":
            new, old = pairs[key]
            pairs = {f"{key}.{k}": (new.get(k), old.get(k)) for k in sorted({*new, *old})}
        for full, (new, old) in pairs.items():
            if _shown(new) != _shown(old):
                raise YtrainError(
                    f"{full}={_shown(new)} does not fit {owner}, which has {full}={_shown(old)}"
                )


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(str, value))}]"
    return "null" if value is None else str(value)
