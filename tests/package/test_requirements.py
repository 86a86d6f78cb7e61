import re
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from ytrain import YtrainError, cli, train

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("name", "too_old"),
    [("optax", "0.2.7"), ("pydantic", "2.10.0"), ("pydyf", "0.10.0"), ("uvicorn", "0.43.0")],
)
def test_versions_that_are_known_to_fail_cannot_be_installed(name, too_old):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]

    (wanted,) = (found for found in map(Requirement, listed) if found.name == name)

    assert too_old not in wanted.specifier


def test_no_query_needs_a_recent_sqlite():
    stores = [(ROOT / path).read_text() for path in ("play/store.py", "eval/ladder/store.py")]

    assert not re.search("RETURNING|ON CONFLICT", "".join(stores))


def test_another_platform_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "argv", ["ytrain", "board"])

    with pytest.raises(SystemExit, match="on Windows, use WSL"):
        cli.main()
    with pytest.raises(YtrainError, match="Linux and macOS"):
        train(tmp_path)
