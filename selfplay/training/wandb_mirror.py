"""Mirror the metrics to wandb. metrics.jsonl is the record, so a failure here stops nothing."""

import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ytrain.errors import first_line
from ytrain.selfplay.config import WandbConfig
from ytrain.system.files import write_atomic
from ytrain.system.process import environment, say

Mirror = Callable[[dict[str, Any]], None]

_ONLINE_SECONDS = 30  # to reach the server, at the start and at the end


@contextmanager
def wandb_mirror(config: WandbConfig, folder: Path, options: dict[str, Any]) -> Iterator[Mirror]:
    run = None

    def log(row: dict[str, Any]) -> None:
        nonlocal run
        try:
            if run:
                run.log(row)
        except Exception as error:
            run = None
            say(f"wandb is off for the rest of this run: {first_line(error)}")

    stack = ExitStack()
    try:
        if config.mode != "disabled":
            run = _start(config, folder.resolve(), options, stack)
    except Exception as error:
        say(f"wandb is off for this run: {first_line(error)}")
    try:
        yield log
    finally:
        with suppress(Exception):
            stack.close()


def _start(config: WandbConfig, folder: Path, options: dict[str, Any], stack: ExitStack) -> Any:
    online = config.mode == "online"
    # Offline, its settings and logs stay out of the user's home.
    homes = {f"WANDB_{name}_DIR": str(folder / "wandb") for name in ("CONFIG", "CACHE", "DATA")}
    quiet = {"WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true", "WANDB_MODE": config.mode}
    stack.enter_context(environment(**quiet, **({} if online else homes)))
    # Or its log files print a traceback for every line that a full disk refuses.
    stack.callback(setattr, logging, "raiseExceptions", logging.raiseExceptions)
    logging.raiseExceptions = False
    import wandb

    if wandb.run is None:  # else the service is the caller's
        stack.callback(wandb.teardown)
    if online and not wandb.login(prompt=False):
        raise RuntimeError("it has no API key; run `wandb login`")
    run = wandb.init(
        mode=config.mode,
        project=config.project,
        entity=config.entity,
        name=folder.name,
        id=_run_id(folder),
        resume="allow" if online else None,
        reinit="create_new",
        dir=folder,
        config=options,
        settings=wandb.Settings(
            console="off",
            init_timeout=_ONLINE_SECONDS,
            finish_timeout=_ONLINE_SECONDS,
            # Its system monitor would ask cloud metadata addresses about the machine.
            x_disable_stats=True,
            x_disable_meta=True,
        ),
    )
    stack.callback(run.finish)
    # wandb's own step may only rise, but a resumed run goes back to its last checkpoint.
    run.define_metric("*", step_metric="step")
    return run


def _run_id(folder: Path) -> str:
    """One id for a run, however often it is resumed."""
    path = folder / "wandb" / "run-id"
    if not path.is_file():
        write_atomic(path, secrets.token_hex(6))
    return path.read_text().strip()
