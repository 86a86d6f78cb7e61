"""Options as nested dicts: read from YAML files, and laid over each other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ytrain.errors import YtrainError, first_line
from ytrain.files import read_text

MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_DEPTH = 20


def read_config(path: str | Path) -> dict[str, Any]:
    """A YAML file of options, with its keys in lower case and dotted ones nested."""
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
    """Aliases and deep nesting can make a small file take very long to load."""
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
    values: dict[str, Any] = {}
    for key, inner in value.items():
        merge(values, nested(str(key).lower(), _normalised(inner)))
    return values


def nested(key: str, value: Any) -> dict[str, Any]:
    """`a.b` and a value, as `{"a": {"b": value}}`."""
    for part in reversed(key.split(".", MAX_CONFIG_DEPTH)):
        value = {part: value}
    return value


def merge(values: dict[str, Any], layer: Mapping[str, Any]) -> None:
    for key, value in layer.items():
        if isinstance(value, Mapping) and isinstance(values.get(key), dict):
            merge(values[key], value)
        else:
            values[key] = value
