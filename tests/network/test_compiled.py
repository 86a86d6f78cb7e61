import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numba.core.registry import CPUDispatcher

import ytrain
from ytrain.compiled import clock, compiled

USER = """
from ytrain.compiled import compiled
from ytrain.inner import answer

@compiled
def outer():
    return answer()
"""


def test_editing_a_compiled_function_changes_its_callers_in_other_files(tmp_path):
    (package := tmp_path / "ytrain").mkdir()
    shutil.copy(Path(ytrain.__file__).with_name("compiled.py"), package)
    (package / "__init__.py").touch()
    (package / "outer.py").write_text(USER)

    def result(value, **more):
        source = f"from ytrain.compiled import compiled\n@compiled\ndef answer(): return {value}"
        (package / "inner.py").write_text(source)
        program = "from ytrain.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", **more}
        return subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=variables
        ).split()

    assert [result(value) for value in (1, 22, 22)] == [[b"1", b"0"], [b"22", b"0"], [b"22", b"1"]]

    assert result(22, NUMBA_CPU_NAME="generic") == [b"22", b"0"]
    assert len(list(package.rglob("outer*.nbi"))) == 3  # Another CPU's code has its own files.


def test_the_clock_for_time_limits_stands_still_while_numba_compiles(monkeypatch):
    now = [time.monotonic()]

    def slowly(*_):
        now[0] += 60

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(CPUDispatcher, "compile", slowly)
    before = clock()

    compiled(lambda: 1).compile(())
    now[0] += 2

    assert clock() - before == pytest.approx(2)
