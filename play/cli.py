"""This module implements `ytrain play`, which serves the play page and online games."""

import contextlib
import gc
import json
import logging
import os
import socket
import sys
import threading
import webbrowser
from dataclasses import dataclass

from ytrain.config.options import load_options
from ytrain.config.ranges import Natural
from ytrain.errors import YtrainError
from ytrain.play.addresses import Addresses, addresses_of, listen
from ytrain.system.files import user_path
from ytrain.system.process import print_result


@dataclass(frozen=True)
class PlayOptions:
    model: str
    host: str
    port: int
    open: bool
    url: str | None
    database: str | None
    seed: Natural | None
    json: bool
    plugins: tuple[str, ...]


def play(arguments: list[str]) -> None:
    options = load_options("play", PlayOptions, arguments)
    logging.basicConfig(format="ytrain: %(message)s")
    with listen(options.host, options.port) as listener:
        _serve(listener, addresses_of(listener, options.url), options)


def _serve(listener: socket.socket, addresses: Addresses, options: PlayOptions) -> None:
    # These modules take seconds to import, so a bad address is reported before they load.
    from ytrain.export.site import MODEL, browser_model, page_files
    from ytrain.model import load_model
    from ytrain.network.backends import make_evaluator
    from ytrain.play.server import make_app, make_server
    from ytrain.play.store import Store, default_path

    files, model, evaluator = page_files(), load_model(options.model), None
    store = Store(user_path(options.database or default_path(listener.getsockname()[1])))
    if options.database:
        store.open()  # A bad path is better reported at the start than at the first game.
    # Unless told otherwise, JAX would take most of a GPU's memory just to check the export.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    try:
        files[MODEL] = browser_model(model)
    except YtrainError as error:
        evaluator = make_evaluator(model.architecture, model.weights)
        logging.warning("the server will evaluate the model for the page, as %s", error)
    server = make_server(make_app(files, addresses, store, options.seed, evaluator))
    # Exempt the objects made so far from garbage collection. Otherwise, each full collection would
    # pause every game while it scanned the many objects of the imported libraries.
    gc.freeze()
    with contextlib.suppress(KeyboardInterrupt):
        result = {"url": addresses.own, "shared": addresses.shared}
        print_result(json.dumps(result) if options.json else _welcome(addresses))
        if options.open and _has_screen():
            threading.Thread(target=webbrowser.open, args=[addresses.own], daemon=True).start()
        server.run([listener])


def _welcome(addresses: Addresses) -> str:
    friend = "Only this computer can reach it. To let a friend on your network in, add host=0.0.0.0"
    if addresses.shared:
        friend = f"A friend can reach it at {' or '.join(addresses.shared)}"
    return f"Play at {addresses.own}\n{friend}\nCtrl-C stops the server."


def _has_screen() -> bool:
    """Return whether a graphical browser is likely to be available.

    Without a screen, `webbrowser` would take over the terminal with a text browser.
    """
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(os.environ.get(name) for name in signs)
