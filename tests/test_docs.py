import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import ytrain

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
MODULES_WITH_EXAMPLES = sorted(
    ".".join(("ytrain", *path.relative_to(ROOT).with_suffix("").parts[folder == "ytrain" :]))
    for folder in ("ytrain", "selfplay", "eval", "export")
    for path in (ROOT / folder).rglob("*.py")
    if ">>> " in path.read_text()
)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_api_page_names_everything_public_and_its_example_plays_a_move(capsys):
    text = (ROOT / "docs/api.md").read_text()

    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})

    assert capsys.readouterr().out.strip() in ytrain.make_board("triangle:9").cell_names
    for name in ytrain.__all__:
        assert f"`{name}" in text
        assert getattr(ytrain, name) is not None


def test_every_public_function_and_class_documents_its_arguments_and_has_an_example():
    for name in {*ytrain.__all__} - {"BLACK", "WHITE", "SWAP"}:
        public = getattr(ytrain, name)

        assert ">>>" in public.__doc__, name
        for argument in inspect.signature(public).parameters if inspect.isfunction(public) else ():
            assert re.search(rf"\b{argument}\b[\w, ]*: ", public.__doc__), (name, argument)


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ytrain.plugins._ADDED", {})

    result = doctest.testmod(
        import_module(module.removesuffix(".__init__")), extraglobs={"ytrain": ytrain, "np": np}
    )

    assert result.attempted and not result.failed
