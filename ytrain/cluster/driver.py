"""This module runs a job on Ray from a child process, the driver, which holds the connection.

Ray kills a connected process at once if the cluster's head node is lost. It also replaces that
process's signal handlers, and reads some settings only on import. Keeping Ray in a separate process
lets the caller survive to save its work, and leaves the caller free to make its own use of Ray.
When the caller ends, for whatever reason, its pipe to the driver closes and the driver cleans up.
"""

import multiprocessing
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ytrain.cluster.connection import DRIVER_ENVIRONMENT, connect
from ytrain.cluster.failures import ClusterError, Notice
from ytrain.errors import YtrainError
from ytrain.plugins import describe_error
from ytrain.system.process import DEBUG, require_supported_platform, say

# This limits the time for shutting Ray down, which can take minutes if the head node has gone.
_SHUTDOWN_SECONDS = 10
_MOST_PRINTED_BYTES = 50_000  # the most of the driver's standard error that is logged


class Driver:
    """This class starts the driver process, and exchanges messages with the job that it runs.

    `job` names a function as `MODULE:FUNCTION`. The function is called with two queues: an inbox of
    the messages from `send`, and an outbox whose messages `receive` returns. `cluster` and `cpus`
    are passed to `connect`. The job's notices and errors are added to the file `log`, with their
    tracebacks.
    """

    def __init__(
        self, job: str, cluster: str, cpus: int | None = None, log: Path | None = None
    ) -> None:
        require_supported_platform()
        self._cluster, self._log = cluster, log
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115
        self._link, theirs = multiprocessing.Pipe()
        with theirs:
            # -P keeps the user's folder off the import path.
            program = f"from {__name__} import serve; serve({theirs.fileno()})"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._printed,
                env=os.environ | DRIVER_ENVIRONMENT,
                pass_fds=[theirs.fileno()],
                # The driver gets its own process group, so that a signal to the caller's group,
                # such as Ctrl-C, does not stop Ray before the caller has saved its work.
                process_group=0,
            )
        self.send((job, cluster, cpus))

    def send(self, message: Any) -> None:
        with suppress(OSError):  # if the driver has gone, `receive` will report why
            self._link.send(message)

    def poll(self, seconds: float = 0) -> bool:
        """Wait for up to `seconds`, and say whether `receive` would return without blocking."""
        return self._link.poll(seconds)

    def receive(self) -> Any:
        """Wait for the job's next message and return it, or raise the error that ended the job.

        A `Notice` is shown to the user and logged, and the result is then None.
        """
        try:
            message = self._link.recv()
        except (EOFError, OSError):
            raise self.lost() from None
        if isinstance(message, YtrainError):
            self._record(Notice(str(message), "\n".join(getattr(message, "__notes__", ())), True))
            raise message
        if isinstance(message, Notice):
            self._record(message)
            return None
        return message

    def result(self) -> Any:
        """Wait for the job's next message that is not a notice, and return it."""
        while (message := self.receive()) is None:
            pass
        return message

    def lost(self) -> ClusterError:
        """Log what the driver has printed, and return the error that reports the cluster's loss."""
        if self._cluster != "local":  # It has nothing to clean up, and would be slow to give up.
            self._process.kill()
        self._printed.seek(max(0, self._printed.seek(0, os.SEEK_END) - _MOST_PRINTED_BYTES))
        error = ClusterError(f"lost the Ray cluster {self._cluster}")
        self._record(Notice(str(error), self._printed.read().decode(errors="replace"), True))
        return error

    def _record(self, notice: Notice) -> None:
        if not notice.quiet:
            say(notice.text)
        if notice.details and os.environ.get(DEBUG):
            say(notice.details)
        if self._log:
            with suppress(OSError), self._log.open("a", errors="replace") as file:
                details = textwrap.indent(notice.details.rstrip(), "    ")
                print(time.strftime("%F %T"), f"{notice.text}\n{details}".rstrip(), file=file)

    def close(self) -> None:
        """Close the pipe, which makes the driver exit, and kill the driver if it takes too long."""
        self._link.close()
        try:
            self._process.wait(_SHUTDOWN_SECONDS + 5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._printed.close()


def serve(descriptor: int) -> None:
    """Run the driver process, on its end of the pipe, until the caller closes the other end."""
    link, inbox, outbox = Connection(descriptor), SimpleQueue[Any](), SimpleQueue[Any]()
    job, cluster, cpus = link.recv()
    signal.signal(signal.SIGTERM, _leave)
    # Threads do the reading and the writing, so the caller and the job cannot block each other on a
    # full pipe.
    threading.Thread(target=_listen, args=(link, inbox), daemon=True).start()
    threading.Thread(target=_send, args=(link, outbox), daemon=True).start()
    with ExitStack() as stack:
        try:
            stack.enter_context(connect(cluster, cpus))
            pkgutil.resolve_name(job)(inbox, outbox)
        except YtrainError as error:
            outbox.put(error)
        except Exception as error:
            outbox.put(_unexpected(error, cluster))
        threading.Event().wait()  # `_listen` ends this wait when the caller closes the pipe


def _unexpected(error: Exception, cluster: str) -> ClusterError:
    """Return the error to report for an exception in the driver, with its traceback as a note."""
    from ray.exceptions import GetTimeoutError, RaySystemError, RpcError

    is_lost = isinstance(error, ConnectionError | GetTimeoutError | RaySystemError | RpcError)
    start = f"lost the Ray cluster {cluster}" if is_lost else "the process that drives Ray failed"
    reported = ClusterError(start + describe_error(error))
    reported.add_note("".join(traceback.format_exception(error)))
    return reported


def _listen(link: Connection, inbox: SimpleQueue[Any]) -> None:
    """Queue the caller's messages until the pipe closes, and then end this process."""
    with suppress(EOFError, OSError):
        while True:
            inbox.put(link.recv())
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_SHUTDOWN_SECONDS)
    os._exit(1)  # an embedded Ray's processes end with their parent


def _send(link: Connection, outbox: SimpleQueue[Any]) -> None:
    with suppress(OSError):
        while True:
            link.send(outbox.get())


def _leave(*_: object) -> None:
    """Handle SIGTERM by exiting, which shuts Ray down as the stack unwinds."""
    signal.signal(signal.SIGTERM, lambda *_: None)  # a second signal must not stop the clean-up
    sys.exit()
