import json

import pytest
from tiny import tiny_model

from ytrain import YtrainError
from ytrain.export import site
from ytrain.export.site import export_site


@pytest.fixture
def page(tmp_path, monkeypatch):
    """A small built page."""
    folder = tmp_path / "static"
    (folder / "assets").mkdir(parents=True)
    (folder / "index.html").write_text("first")
    (folder / "assets" / "main-1.js").write_text("one")
    monkeypatch.setattr(site, "PAGE", folder)
    return folder


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*")}


def test_a_second_export_replaces_the_first_and_spares_other_files(page, tmp_path):
    out = tmp_path / "my site"
    export_site(tiny_model(), out)
    (out / "assets" / "photo.png").write_text("mine")
    (page / "assets" / "main-1.js").rename(page / "assets" / "main-2.js")
    (page / "index.html").write_text("second")

    assert export_site(tiny_model(), out).read_text() == "second"
    assert names(out) == {"index.html", "model.onnx", "assets/main-2.js", "assets/photo.png"}


def test_a_users_own_index_is_not_overwritten(page, tmp_path):
    out = tmp_path / "blog"
    out.mkdir()
    (out / "index.html").write_text("mine")

    with pytest.raises(YtrainError, match=r"index\.html is not from an earlier export"):
        export_site(tiny_model(), out)
    assert [path.read_text() for path in out.iterdir()] == ["mine"]


def test_a_listing_cannot_remove_files_outside_its_folder(page, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "notes.txt").write_text("mine")
    listing = {"version": 1, "files": ["../notes.txt"]}
    (tmp_path / "out" / ".ytrain-site.json").write_text(json.dumps(listing))

    export_site(tiny_model(), tmp_path / "out")

    assert (tmp_path / "notes.txt").exists()


@pytest.mark.parametrize(("text", "cause"), [('{"version": 2}', "newer"), ("[", "damaged")])
def test_a_listing_that_cannot_be_read_stops_the_export(page, tmp_path, text, cause):
    (tmp_path / ".ytrain-site.json").write_text(text)

    with pytest.raises(YtrainError, match=cause):
        export_site(tiny_model(), tmp_path)


def test_a_page_that_is_not_built_says_what_to_do(page, tmp_path):
    (page / "index.html").unlink()

    with pytest.raises(YtrainError, match=r"install Node\.js.*npm run build"):
        export_site(tiny_model(), tmp_path / "out")
    assert not (tmp_path / "out").exists()
