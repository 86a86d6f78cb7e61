import pytest
from tiny import tiny_model

from ytrain.eval import cli


@pytest.fixture
def run_analyse(tmp_path, monkeypatch, capsys):
    """Runs the command in `tmp_path` with a search that proves hex:3; gives what it printed."""
    monkeypatch.chdir(tmp_path)
    tiny_model().save("tiny.safetensors")

    def run(*arguments):
        cli.analyse(["model=tiny.safetensors", "sims=20000", *arguments])
        return capsys.readouterr()

    return run
