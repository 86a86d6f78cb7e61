"""The Online tab in Chromium. conftest.py imports the fixtures."""

import re

import pytest
from browsers import click_cell, require_page
from online_clients import running
from playwright.sync_api import expect

from ytrain.export.site import page_files


@pytest.fixture(scope="module")
def files():
    """Without Ginny, who is slow to load and whom online play must not need."""
    require_page()
    files = page_files()
    return {name: content for name, content in files.items() if not name.endswith(".wasm")}


@pytest.fixture
def page_url(tmp_path, files):
    with running(tmp_path / "games", files) as address:
        yield address


@pytest.fixture
def arrive(open_page):
    """Opens an address in a browser of its own, and gives a name on the Online tab."""

    def arrive(address, name=None):
        page = open_page(address)
        page.get_by_role("tab", name="Online").click()
        if name:
            page.get_by_label("Your name").fill(name)
            page.get_by_label("Your name").blur()
        return page

    return arrive


def button(page, name):
    return page.locator("#online-panel").get_by_role("button", name=name, exact=True)


def offers(page):
    return page.get_by_role("list", name="Games on offer").get_by_role("button")


def take_seat(page):
    button(page, "Take the seat").click()
    return page


def invite(page):
    """The link to a new game in which this page is Black."""
    page.get_by_label("Your colour").select_option("black")
    button(page, "Play a friend").click()
    all_read([page], "Waiting for your friend")
    return page.get_by_label("Link to this game").input_value()


def all_read(pages, status):
    for page in pages:
        expect(page.get_by_role("status")).to_contain_text(status)


def play(mover, other, *cells):
    """Click the cells in turn, each when the page says that the move is its own."""
    for cell in cells:
        expect(mover).to_have_title(re.compile("^Your move"))
        click_cell(mover, cell)
        expect(mover).not_to_have_title(re.compile("^Your move"))
        expect(other.locator("#counter")).to_have_text(mover.locator("#counter").inner_text())
        mover, other = other, mover
