import sys

import pytest

from ytrain import YtrainError, cli, train


def test_another_platform_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "argv", ["ytrain", "board"])

    with pytest.raises(SystemExit, match="on Windows, use WSL"):
        cli.main()
    with pytest.raises(YtrainError, match="Linux and macOS"):
        train(tmp_path)
