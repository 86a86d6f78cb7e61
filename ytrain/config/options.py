"""This module composes a command's options with Hydra.

The options come in layers, and each layer overrides those before it. In order, the layers are
`conf/COMMAND.yaml` with its config groups, the options that a run has saved, `--config` files,
added groups such as `+experiment=`, and `key=value` arguments.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from ytrain.config.arguments import CONF, Arguments, literal, parse_arguments
from ytrain.config.validation import build
from ytrain.errors import YtrainError, first_line
from ytrain.plugins import load_plugins
from ytrain.system.files import user_path

Options = TypeVar("Options")

PRIMARY = "ytrain_command"  # the name of the top-level config that `store_layers` makes
_OUTPUTS = ("out", "sgf", "checkpoint")  # the options that name something to write


def load_options(command: str, schema: type[Options], words: Sequence[str]) -> Options:
    """Return a command's options as an instance of `schema`, and load the plug-ins they name.

    An unknown key or a value of the wrong type raises a `YtrainError`.
    """
    values = resolve(compose_config(parse_arguments(command, schema, words)))
    options = build(schema, values)
    _refuse_overwriting(values, words)
    return options


def _refuse_overwriting(values: Mapping[str, Any], words: Sequence[str]) -> None:
    """Refuse to write to a file that another option, or an argument such as --config, reads."""
    inputs = [value for key, value in values.items() if key not in _OUTPUTS]
    inputs += [word.removeprefix("--config=") for word in words]
    names = [one for value in inputs for one in (value if isinstance(value, list) else [value])]
    paths = [user_path(name) for name in names if isinstance(name, str)]
    for key in _OUTPUTS:
        if values.get(key) and os.path.isfile(out := user_path(str(values[key]))):  # noqa: SIM102
            if any(os.path.isfile(path) and out.samefile(path) for path in paths):
                raise YtrainError(f"{key}={values[key]} would replace the command's own input")


def store_layers(arguments: Arguments, saved: Mapping[str, Any] | None = None) -> None:
    """Put the config `PRIMARY`, whose defaults list holds all the layers, in Hydra's store.

    `saved` holds the options that a run has saved.
    """
    layers = {
        f"ytrain_layer_{n}": v for n, v in enumerate([literal(saved or {}), *arguments.files])
    }
    quiet = [{f"override hydra/{part}_logging": "none"} for part in ("job", "hydra")]
    primary = {
        "defaults": ["_self_", arguments.name, *layers, *quiet],
        "hydra": {
            "searchpath": [literal(f"file://{folder}") for folder in arguments.folders],
            # These settings stop Hydra from making a new output folder for each command. A run
            # keeps its files in the folder named by `run`, so repeating the command resumes it.
            "run": {"dir": "."},
            "sweep": {"dir": "${run}", "subdir": "."},
            "output_subdir": None,
        },
    }
    for name, node in {**layers, PRIMARY: primary}.items():
        ConfigStore.instance().store(name, node, provider="ytrain")


def compose_config(arguments: Arguments, saved: Mapping[str, Any] | None = None) -> DictConfig:
    """Return the composed config, with Hydra's own section and with interpolations unresolved."""
    with own_hydra(), initialize_config_dir(str(CONF), version_base="1.3"):
        store_layers(arguments, saved)
        return compose(PRIMARY, arguments.overrides, return_hydra_config=True)


def resolve(config: DictConfig) -> dict[str, Any]:
    """Return the options as plain dicts, with interpolations resolved.

    This also loads the plug-ins that the options name, since other options may need them.
    """
    with own_hydra(), open_dict(config):
        config.pop("hydra", None)
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    values["plugins"] = build(tuple[str, ...], values.get("plugins") or [], "plugins")
    load_plugins(values["plugins"])
    return values


@contextmanager
def own_hydra() -> Iterator[None]:
    """Set aside Hydra's global state for the block, and report its errors in one line.

    The block may be running inside another Hydra application, either ytrain's or the caller's.
    """
    outer = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError) as error:
        raise YtrainError(f"cannot compose the options: {_cause(error)}") from None
    finally:
        GlobalHydra.instance().hydra = outer


def _cause(error: BaseException) -> str:
    if isinstance(error, yaml.YAMLError):
        return " ".join(str(error).split())
    key = f" (in {error.full_key})" if getattr(error, "full_key", None) else ""  # type: ignore[attr-defined]
    inner = error.__cause__
    more = f": {_cause(inner)}" if isinstance(inner, OmegaConfBaseException) else ""
    return first_line(error) + key + more
