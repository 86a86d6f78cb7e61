import shlex
import sys
from pathlib import Path

import pytest
from tiny import tiny_model


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.safetensors"
    tiny_model().save(path)
    return path


@pytest.fixture
def engine_log(tmp_path):
    return tmp_path / "engine.log"


@pytest.fixture
def mock_engine(engine_log):
    """The command line of a mock engine with this habit."""
    script = Path(__file__).with_name("mock_engine.py")

    def command(habit="none", family="triangle"):
        return shlex.join([sys.executable, "-S", str(script), family, habit, str(engine_log)])

    return command
