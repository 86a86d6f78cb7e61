"""The process that holds the connection to Ray, and runs the pool for the learner.

Ray ends its client's process on the spot when the head is lost. Apart from it, the learner lives
to save. And however the learner ends, the link between them closes and this process clears up.
"""

import os
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from ytrain.errors import YtrainError, first_line
from ytrain.ray_cluster import connect
from ytrain.selfplay.ray_actors import ActorPool
from ytrain.selfplay.ray_messages import ClusterError, Orders, Setup

_HEARTBEAT_SECONDS = 1
_SHUTDOWN_SECONDS = 10  # with its head gone, Ray can block for minutes


def serve(link: Connection) -> None:
    setup: Setup = link.recv()
    orders, outbox = Orders(), SimpleQueue[object]()
    signal.signal(signal.SIGTERM, _leave)
    # Both ends of the link are always being read, so neither can block the other.
    threading.Thread(target=_listen, args=(link, orders), daemon=True).start()
    threading.Thread(target=_send, args=(link, outbox), daemon=True).start()
    with ExitStack() as stack:
        try:
            stack.enter_context(connect(setup.cluster, setup.cpus))
            _run_pool(setup, orders, outbox)
        except YtrainError as error:
            outbox.put(error)
        except Exception as error:
            outbox.put(ClusterError(f"lost the Ray cluster {setup.cluster}: {first_line(error)}"))
        threading.Event().wait()  # until the learner hangs up


def _run_pool(setup: Setup, orders: Orders, outbox: SimpleQueue[object]) -> None:
    pool, sent = ActorPool(setup), 0.0
    while True:
        report = pool.turn(orders)
        due = time.monotonic() - sent > _HEARTBEAT_SECONDS and outbox.empty()
        if report.played or report.notices or due:
            outbox.put(report)
            sent = time.monotonic()


def _listen(link: Connection, orders: Orders) -> None:
    with suppress(EOFError, OSError):
        while True:
            message = link.recv()
            setattr(orders, type(message).__name__.lower(), message)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_SHUTDOWN_SECONDS)
    os._exit(1)  # an embedded Ray's processes end with their parent


def _send(link: Connection, outbox: SimpleQueue[object]) -> None:
    with suppress(OSError):
        while True:
            link.send(outbox.get())


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # a second signal must not cut the clearing up
    sys.exit()


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
