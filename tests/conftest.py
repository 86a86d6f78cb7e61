import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# The tests' networks are tiny, so JAX spends far longer in compiling them than in running them.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")


@pytest.fixture(scope="session", autouse=True)
def no_run_reports():
    """Drawing a report takes longer than a tiny run, so only the tests of reports put it back."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ytrain.selfplay.training.reporter.write_report", lambda *_, **__: None)
        yield


@pytest.fixture(scope="session")
def public_data():
    """The folder of public test files, which are not part of the project."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("YTRAIN_TEST_DATA", beside))
    if not folder.is_dir():
        pytest.skip("the public test files are absent; YTRAIN_TEST_DATA names their folder")
    return folder
