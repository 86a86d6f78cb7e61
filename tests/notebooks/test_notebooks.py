import ast
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import ytrain

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
SMALL = 'SIMULATIONS, STEPS, PAIRS, SIDES, OPPONENT = 8, 20, 1, [5, 10], "rollout:20"'

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def pictures(notebook):
    """The kinds of picture that each code cell shows."""
    return [
        [kind for output in cell.outputs for kind in output.get("data", ()) if "image" in kind]
        for cell in code_cells(notebook)
    ]


@each_notebook
def test_a_notebook_runs_at_small_size_and_draws_the_pictures_that_it_was_saved_with(
    path, tmp_path, monkeypatch
):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    notebook = nbformat.read(path, as_version=4)
    saved = pictures(notebook)
    (parameters,) = [
        cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())
    ]
    parameters.source += f"\n{SMALL}"
    if "ytrain.train(" in path.read_text():  # As in conftest.py, the runs draw no reports.
        parameters.source += "\nfrom ytrain.selfplay.training import reporter"
        parameters.source += "\nreporter.write_report = lambda *_, **__: None"

    NotebookClient(notebook, timeout=600, startup_timeout=300).execute(cwd=str(tmp_path))

    assert pictures(notebook) == saved
    assert ["image/svg+xml"] in saved


@each_notebook
def test_a_notebook_calls_only_the_public_api(path):
    used = set()
    for cell in code_cells(nbformat.read(path, as_version=4)):
        for node in ast.walk(ast.parse(cell.source)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ytrain"):
                used |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "ytrain":
                used.add(ast.unparse(node))

    assert used and used <= {f"ytrain.{name}" for name in ytrain.__all__}


@each_notebook
def test_a_saved_notebook_is_small_and_names_no_folder_of_the_machine_that_ran_it(path):
    for cell in code_cells(nbformat.read(path, as_version=4)):
        for output in cell.outputs:
            text = output.get("text") or output.data["text/plain"]

            assert not re.search(r"(?<![\w.])/\w+/", text)
    assert path.stat().st_size < 500_000
