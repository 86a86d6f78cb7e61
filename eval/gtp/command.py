"""This module implements `ytrain gtp`. Its options are described in conf/gtp.yaml."""

import json
import os
import sys
from collections.abc import Iterator

from ytrain.config.options import load_options
from ytrain.errors import YtrainError
from ytrain.eval.gtp.engine import GtpEngine
from ytrain.eval.gtp.options import GtpOptions
from ytrain.eval.gtp.protocol import MAX_LINE_BYTES, Request, Requests
from ytrain.system.process import result_stream


def run(arguments: list[str]) -> None:
    options = load_options("gtp", GtpOptions, arguments)
    # Replies get the real standard output. Whatever a library prints goes to standard error.
    stdout = result_stream().fileno()
    with os.fdopen(os.dup(stdout), "w", encoding="utf-8", newline="\n") as output:
        os.dup2(sys.stderr.fileno(), stdout)
        # The reading thread gets a duplicate of standard input, because Python aborts at exit if a
        # thread is still reading `sys.stdin` itself.
        requests = Requests(os.fdopen(os.dup(sys.stdin.fileno()), "rb"))
        answers = _answers(GtpEngine(options, requests.interrupted), requests)
        if options.json:
            replies = [{"command": r.command, "ok": ok, "text": text} for r, ok, text in answers]
            print(json.dumps({"replies": replies}), file=output)
            return
        for request, success, text in answers:
            output.write(request.reply(success, text))
            output.flush()


def _answers(engine: GtpEngine, requests: Requests) -> Iterator[tuple[Request, bool, str]]:
    """Yield each request, whether it succeeded and the text of its reply, up to `quit`."""
    for request in requests:
        try:
            if request.too_long:
                raise YtrainError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
            yield request, True, engine.answer(request.command, request.argument_text)
            if request.command == "quit":
                return
        except YtrainError as error:
            yield request, False, str(error)
