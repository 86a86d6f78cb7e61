import contextlib

import pytest
from browsers import browser, open_page  # noqa: F401
from online.pages import arrive, files, page_url  # noqa: F401
from online_clients import Client, open_socket, running


@pytest.fixture
def url(tmp_path):
    with running(tmp_path / "games.sqlite") as address:
        yield address


@pytest.fixture
def visit():
    """Connects a client to a URL."""
    with contextlib.ExitStack() as sockets:

        def visit(url, token=None, **options):
            return Client(sockets.enter_context(open_socket(url, **options)), token)

        yield visit


@pytest.fixture
def table(url, visit):
    """Black, White and the id of their game on triangle:4, whose top row is cells 0 to 3."""
    black, white = visit(url), visit(url)
    game = black.create()
    white.join(game)
    return black, white, game
