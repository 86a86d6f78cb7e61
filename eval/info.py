"""This module implements the command `ytrain info`, which describes a model."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ytrain.config.options import load_options
from ytrain.model import Model, load_model
from ytrain.network.backends import output_names
from ytrain.system.process import print_result

_COMPUTE = {
    "steps": "{:,} steps",
    "minutes": "{:,.1f} minutes",
    "cpu_seconds": "{:,.0f} CPU seconds",
    "flops": "{:.2g} FLOPs",
    "positions": "{:,} positions",
}
_ROLES = {"init": "started from", "teacher": "was taught by", "data": "learnt from the games in"}
_UNKNOWN = "not recorded"


@dataclass(frozen=True)
class InfoOptions:
    model: str
    plugins: tuple[str, ...]
    json: bool


def run(arguments: list[str]) -> None:
    options = load_options("info", InfoOptions, arguments)
    facts = describe(load_model(options.model))
    print_result(json.dumps(facts) if options.json else _text(facts))


def describe(model: Model) -> dict[str, Any]:
    """Return what `json=true` prints. Anything that the model's file does not record is None."""
    architecture = asdict(model.architecture)
    return {
        **architecture,
        "weights": sum(array.size for array in model.weights.values()),
        "outputs": list(output_names(model.architecture)),
        "digest": model.digest,
        "training": model.training,
        **{key: model.origin.get(key) for key in ("boards", "version", "commit")},
        "parents": model.origin.get("parents", []),
    }


def _text(facts: dict[str, Any]) -> str:
    training = {"steps": facts["training"].get("step"), **facts["training"]}
    options = [f"{key}={value}" for key, value in facts["options"].items() if key != "outputs"]
    boards = [f"{name} ({a} to {b} cells)" for name, (a, b) in (facts["boards"] or {}).items()]
    commit = f", commit {facts['commit'][:12]}" if facts["commit"] else ""
    own, total = _compute(training, ""), _compute(training, "total_")
    parents = list(map(_parent, facts["parents"]))
    rows = {
        "Design": " ".join([facts["design"], *options]),
        "Features": ", ".join(facts["features"]) or "none",
        "Outputs": ", ".join(facts["outputs"]),
        "Weights": f"{facts['weights']:,}",
        "Digest": facts["digest"],
        "Training": own or _UNKNOWN,
        "With parents": total if total != own else "",
        "Boards": ", ".join(boards) or ("none" if facts["version"] else _UNKNOWN),
        "Made by": f"ytrain {facts['version']}{commit}" if facts["version"] else _UNKNOWN,
        "Parents": f"\n{'':14}".join(parents) or ("none" if facts["version"] else _UNKNOWN),
    }
    return "\n".join(f"{name:14}{text}" for name, text in rows.items() if text)


def _compute(training: dict[str, Any], prefix: str) -> str:
    amounts = ((text, training.get(prefix + key)) for key, text in _COMPUTE.items())
    return ", ".join(text.format(amount) for text, amount in amounts if amount is not None)


def _parent(parent: dict[str, Any]) -> str:
    """Return a parent's line, which is indented under the model that learnt from it."""
    details = [f"played by {digest[:12]}" for digest in parent.get("made_by", ())]
    details += [parent["digest"][:12]] if "digest" in parent else []
    details += [f"{parent['steps']:,} steps"] if parent.get("steps") is not None else []
    line = f"{'  ' * (parent['generation'] - 1)}{_ROLES[parent['role']]} {parent['name']}"
    return f"{line} ({', '.join(details)})" if details else line
