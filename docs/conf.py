"""These settings tell Sphinx how to build the manual, which `make docs` does.

The source folder is the repository's root, so the links that work between the Markdown files also
work on the site. The README is the first page, and its table of docs gives the order of the rest.
"""

import re
import shutil
from pathlib import Path
from typing import Any

import ytrain

ROOT = Path(__file__).parents[1]

project = html_title = "ytrain"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md"]
exclude_patterns = [".*", "build", "play", "runs"]
html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False
myst_heading_anchors = 3
myst_enable_extensions = ["html_image"]
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_use_ivar = True


def contents() -> str:
    table = (ROOT / "README.md").read_text().partition("## Docs")[2]
    pages = dict.fromkeys(re.findall(r"\]\(([\w/-]+)\.md\)", table))
    return "```{toctree}\n:hidden:\n\n" + "\n".join(pages) + "\n```"


def api_reference() -> str:
    """Return a section for each public name, from its docstring."""
    sections = []
    for name in sorted(ytrain.__all__, key=str.lower):
        if callable(public := getattr(ytrain, name)):
            members = "\n   :members:\n   :exclude-members: name, parent, scope, compute"
            directive = f"autoclass:: ytrain.{name}{members}"
            directive = directive if isinstance(public, type) else f"autofunction:: ytrain.{name}"
            sections.append(f"```{{eval-rst}}\n.. {directive}\n```")
    return "\n\n".join(sections)


def options_reference() -> str:
    """Return a section for each file of options in conf/."""
    titles = {path: f"ytrain {path.stem}" for path in sorted(ROOT.glob("conf/*.yaml"))}
    titles[ROOT / "conf/engines.yaml"] = "engines"
    titles |= {
        path: f"{path.parent.name}={path.stem}" for path in sorted(ROOT.glob("conf/*/*.yaml"))
    }
    return "\n\n".join(
        f"## `{title}`\n\n```yaml\n{path.read_text()}```" for path, title in titles.items()
    )


GENERATED = {"README": contents, "docs/reference": api_reference, "docs/options": options_reference}


def append_generated(app: Any, page: str, source: list[str]) -> None:
    if page in GENERATED:
        source[0] += f"\n\n{GENERATED[page]()}\n"


def copy_first_page(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app: Any) -> None:
    app.connect("source-read", append_generated)
    app.connect("build-finished", copy_first_page)
