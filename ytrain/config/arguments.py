"""This module translates a ytrain command line into Hydra's overrides.

Hydra needs quotes around a value that holds special characters, as a path may. A ytrain command
line needs no such quotes. It also takes keys in any letter case, and has `--config FILE`. Unknown
keys, even those written `+key`, are refused later, when the whole config is checked.
"""

import itertools
import os
import re
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from ytrain.config.files import read_config
from ytrain.config.validation import field_type, unknown_option
from ytrain.errors import YtrainError
from ytrain.system.files import user_path

CONF = Path(__file__).parents[1] / "conf"

_GROUPS = ("preset", "network", "boards")
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ITEM = re.compile(rf"\s*({_QUOTED}|[^,]+?)\s*(?:,|$)")


@dataclass
class Arguments:
    """This class holds a parsed command line, from which Hydra can compose the options."""

    name: str  # the name of the config that holds the defaults
    overrides: list[str] = field(default_factory=list)  # the options, in Hydra's override grammar
    files: list[dict[str, Any]] = field(default_factory=list)  # the contents of each --config file
    folders: list[Path] = field(default_factory=list)  # searched for configs, besides conf/

    @property
    def keys(self) -> list[str]:
        return [override_key(override) for override in self.overrides]

    def choices(self, group: str) -> list[str]:
        """Return the names of the configs in a config group, such as `preset`."""
        files = (
            path for folder in (CONF, *self.folders) for path in folder.glob(f"{group}/*.yaml")
        )
        return sorted({path.stem for path in files}) if re.fullmatch(r"\w[\w/]*", group) else []


def override_key(override: str) -> str:
    """Return the key of an override, such as `seed` for `++seed=1`."""
    return override.partition("=")[0].lstrip("+~")


def parse_arguments(
    command: str, schema: type, words: Sequence[str], multirun: bool = False
) -> Arguments:
    """Parse the words that follow a command's name, and read any config files that they name.

    `schema` is the dataclass of the command's options. With `multirun`, an option may list several
    values to sweep over.
    """
    arguments, pairs, remaining = Arguments(command), [], iter(words)
    for word in remaining:
        key, equals, text = word.partition("=")
        if key == "--config":
            path = text or next(remaining, "")
            arguments.files.append(read_config(path))
            if "defaults" in arguments.files[-1]:
                arguments.folders.append(user_path(path).absolute().parent)
        elif key in ("--config-dir", "-cd"):
            folder = user_path(text or next(remaining, "")).absolute()
            if not folder.is_dir():
                raise YtrainError(f"there is no folder {folder}, which --config-dir names")
            arguments.folders.append(folder)
        elif key in ("--config-name", "-cn"):
            arguments.name = (text or next(remaining, "")).removesuffix(".yaml")
        elif re.match(r"~|\+*hydra[./]", key):
            arguments.overrides.append(word)
        elif equals and not key.startswith("-"):
            pairs.append((key.lstrip("+").lower(), text))
        else:
            raise YtrainError(f"cannot read {word!r}: options are written key=value")
    own = [group for group in _GROUPS if group in typing.get_type_hints(schema)]
    for file in reversed(arguments.files):  # a file may choose a group as `preset: smoke`
        pairs[:0] = [(key, file.pop(key)) for key in own if isinstance(file.get(key), str)]
    for key, text in dict(pairs).items():
        if key in own:
            arguments.overrides.append(f"{key}={_choice(arguments, key, text.lower(), multirun)}")
        elif any((folder / key).is_dir() for folder in arguments.folders) and arguments.choices(
            key
        ):
            arguments.overrides.append(f"+{key}={_choice(arguments, key, text, multirun)}")
        elif not re.fullmatch(r"\w[\w-]*(\.\w[\w-]*)*", key, re.ASCII):
            raise unknown_option(key, [])
        else:
            arguments.overrides.append(f"++{key}={_value(schema, key, text, multirun)}")
    return arguments


def _choice(arguments: Arguments, group: str, text: str, multirun: bool) -> str:
    known = arguments.choices(group)
    if text in known or (multirun and _is_sweep(text)):
        return text
    raise YtrainError(f"{group} must be one of {', '.join(known)}, not {text!r}")


def _value(schema: type, key: str, text: str, multirun: bool) -> str:
    """Return the text of an option's value in Hydra's grammar, quoted as its type requires."""
    kind = field_type(schema, key)
    is_text, is_list = kind in (str, str | None), kind == tuple[str, ...]
    is_path = is_text and (key == "run" or os.path.exists(user_path(text)))
    if multirun and not is_path and (_is_sweep(text) or (is_text and "," in text)):
        return text if _is_sweep(text) else _items(schema, text)
    if is_text and text != "null":
        return _text(schema, text)
    if is_list and text.startswith("[") and text.endswith("]"):
        return f"[{_items(schema, text[1:-1])}]"
    if _is_sweep(text) and not (is_list and os.path.exists(user_path(text))):
        hint = "write a list as [a,b]" if is_list else "only `ytrain train --multirun` sweeps"
        raise YtrainError(f"{key}={text} has several values; {hint}")
    if is_list and text != "null":
        return _text(schema, text)
    if _parse(f"value={text}") is None:
        raise YtrainError(f"cannot read the value of {key}: {text!r}")
    return text


def _items(schema: type, text: str) -> str:
    return ",".join(_text(schema, item) for item in _ITEM.findall(text.strip()))


def _text(schema: type, text: str) -> str:
    """Return text as a quoted string for Hydra.

    `${...}` is left as an interpolation only where it names an option or a resolver.
    """
    if re.fullmatch(_QUOTED, text) and (quoted := _parse(f"value={text}")):
        text = str(quoted.value())
    names = re.findall(r"\$\{(\w+)(:?)", text)
    if not (names and all(colon or name in typing.get_type_hints(schema) for name, colon in names)):
        text = literal(text)
    return _quote(text)


def _quote(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def literal(value: Any) -> Any:
    """Return a value with `${` escaped in all its strings, so that OmegaConf interpolates none."""
    if isinstance(value, Mapping):
        return {key: literal(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(literal, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _parse(override: str) -> Override | None:
    with suppress(HydraException):
        return OverridesParser.create().parse_override(override)
    return None


def _is_sweep(text: str) -> bool:
    override = _parse(f"value={text}")
    return override is not None and override.is_sweep_override()


def swept_keys(overrides: Sequence[str]) -> list[str]:
    """Return the keys of the overrides that sweep over several values."""
    return [override_key(o) for o in overrides if _is_sweep(o.partition("=")[2])]


def combinations(arguments: Arguments) -> list[list[str]]:
    """Return the overrides of each job that Hydra's basic sweeper will launch."""
    lists = []
    for text in arguments.overrides:
        key, override, values = text.partition("=")[0], _parse(text), []
        if not (override and override.is_sweep_override()):
            lists.append([text])
            continue
        if isinstance(pattern := override.value(), Glob):
            values = pattern.filter(arguments.choices(override_key(text)))
        else:
            with suppress(HydraException):  # an interval needs a sweeper that samples
                values = list(override.sweep_string_iterator())
        if not values:
            raise YtrainError(
                f"{text.lstrip('+')} lists no values to sweep; write a,b or range(1,4)"
            )
        lists.append([f"{key}={value}" for value in values])
    return list(map(list, itertools.product(*lists)))


def as_arguments(options: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Return keyword options as the words of a command line.

    Options from Python can then be parsed and checked by the same code as options from a shell.
    """
    arguments = []
    for key, value in options.items():
        if isinstance(value, Mapping):
            arguments += as_arguments(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple):
            items = (str(i) if isinstance(i, int | float) else _quote(str(i)) for i in value)
            arguments.append(f"{prefix}{key}=[{','.join(items)}]")
        else:
            arguments.append(f"{prefix}{key}={'null' if value is None else value}")
    return arguments
