"""This module reads YAML files of options."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ytrain.errors import YtrainError, first_line
from ytrain.system.files import read_text

MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_DEPTH = 20


def read_config(path: str | Path) -> dict[str, Any]:
    """Return the options in a YAML file, with its keys in lower case and its dotted keys nested."""
    text = read_text(path, "config file", MAX_CONFIG_BYTES)
    try:
        _require_plain(path, text)
        if not isinstance(yaml.safe_load(text) or {}, dict):
            raise YtrainError(f"the config file {path} must hold `key: value` lines")
        return _normalised(OmegaConf.to_container(OmegaConf.create(text)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YtrainError(f"the config file {path}, line {line}: {error.problem}") from None
    except (yaml.YAMLError, OmegaConfBaseException, ValueError) as error:
        raise YtrainError(f"cannot read the config file {path}: {first_line(error)}") from None


def _require_plain(path: str | Path, text: str) -> None:
    """Refuse aliases and deep nesting, which can make a small file take very long to load."""
    depth = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.AliasEvent):
            raise YtrainError(f"the config file {path} uses a YAML alias; write the value out")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_CONFIG_DEPTH:
            raise YtrainError(f"the config file {path} is nested over {MAX_CONFIG_DEPTH} deep")


def _normalised(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    options = OmegaConf.create()
    for key, inner in value.items():
        OmegaConf.update(options, str(key).lower(), inner if key == "hydra" else _normalised(inner))
    return OmegaConf.to_container(options)


def flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each option of a nested config, with its dotted key."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def has_chosen_name(key: str) -> bool:
    """Return whether the user picks the last part of this key, as in `learner.losses.NAME`.

    Such an option is present only in the runs that use that name.
    """
    return any(section in key for section in ("options.", "outputs.", "losses.", "shares."))
