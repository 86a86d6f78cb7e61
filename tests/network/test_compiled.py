import os
import shutil
import subprocess
import sys
from pathlib import Path

import ytrain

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

    def result(value):
        source = f"from ytrain.compiled import compiled\n@compiled\ndef answer(): return {value}"
        (package / "inner.py").write_text(source)
        program = "from ytrain.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=variables
        ).split()

    assert [result(value) for value in (1, 22, 22)] == [[b"1", b"0"], [b"22", b"0"], [b"22", b"1"]]
