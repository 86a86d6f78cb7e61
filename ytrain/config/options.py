"""Compose a command's options with Hydra.

Later layers win: `conf/COMMAND.yaml` with its groups, what a run has saved, `--config` files,
added groups such as `+experiment=`, and then `key=value`.
"""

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

Options = TypeVar("Options")

PRIMARY = "ytrain_command"


def load_options(command: str, schema: type[Options], words: Sequence[str]) -> Options:
    """An unknown key or a value of the wrong kind is an error. The plug-ins named are loaded."""
    values = resolve(compose_config(parse_arguments(command, schema, words)))
    return build(schema, values)


def store_layers(arguments: Arguments, saved: Mapping[str, Any] | None = None) -> None:
    """Make `PRIMARY` the config whose defaults list holds all the layers."""
    layers = {
        f"ytrain_layer_{n}": v for n, v in enumerate([literal(saved or {}), *arguments.files])
    }
    quiet = [{f"override hydra/{part}_logging": "none"} for part in ("job", "hydra")]
    primary = {
        "defaults": ["_self_", arguments.name, *layers, *quiet],
        "hydra": {
            "searchpath": [literal(f"file://{folder}") for folder in arguments.folders],
            # A run keeps its own files, in a folder whose name lets the same command resume it.
            "run": {"dir": "."},
            "sweep": {"dir": "${run}", "subdir": "."},
            "output_subdir": None,
        },
    }
    for name, node in {**layers, PRIMARY: primary}.items():
        ConfigStore.instance().store(name, node, provider="ytrain")


def compose_config(arguments: Arguments, saved: Mapping[str, Any] | None = None) -> DictConfig:
    """Not yet resolved, and with Hydra's own section."""
    with own_hydra(), initialize_config_dir(str(CONF), version_base="1.3"):
        store_layers(arguments, saved)
        return compose(PRIMARY, arguments.overrides, return_hydra_config=True)


def resolve(config: DictConfig) -> dict[str, Any]:
    """The options as plain dicts. Their plug-ins are loaded, since other options may need them."""
    with own_hydra(), open_dict(config):
        config.pop("hydra", None)
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    values["plugins"] = build(tuple[str, ...], values.get("plugins") or [], "plugins")
    load_plugins(values["plugins"])
    return values


@contextmanager
def own_hydra() -> Iterator[None]:
    """We may be inside a Hydra application, ours or the caller's. Errors become one line."""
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
