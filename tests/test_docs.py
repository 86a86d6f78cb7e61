import re
from pathlib import Path

import pytest

import ytrain

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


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
