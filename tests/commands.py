"""Run the installed command as a user would."""

import subprocess
import sys
from pathlib import Path

YTRAIN = str(Path(sys.executable).with_name("ytrain"))


def ytrain(*arguments, timeout=600, **options):
    command = [YTRAIN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def refusal(*arguments, **options):
    """The one line with which the command refuses these arguments."""
    result = ytrain(*arguments, **options)
    assert result.returncode != 0
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    return result.stderr
