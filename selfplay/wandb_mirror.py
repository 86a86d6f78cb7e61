"""Mirror the metrics to wandb. metrics.jsonl is the record, so a failure here stops nothing."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ytrain.errors import first_line
from ytrain.selfplay.config import WandbConfig
from ytrain.selfplay.progress import say

Mirror = Callable[[dict[str, Any]], None]


@contextmanager
def wandb_mirror(config: WandbConfig, folder: Path, options: dict[str, Any]) -> Iterator[Mirror]:
    run = None
    try:
        if config.mode != "disabled":
            run = _start(config, folder.resolve(), options)
    except Exception as error:
        say(f"wandb is off for this run: {first_line(error)}")

    def log(row: dict[str, Any]) -> None:
        nonlocal run
        try:
            if run:
                run.log(row)
        except Exception as error:
            run = None
            say(f"wandb is off for the rest of this run: {first_line(error)}")

    try:
        yield log
    finally:
        if run:
            with suppress(Exception):
                run.finish()


def _start(config: WandbConfig, folder: Path, options: dict[str, Any]) -> Any:
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    os.environ["WANDB_SILENT"] = "true"
    online = config.mode == "online"
    if not online:  # keep its settings and logs out of the user's home
        for name in ("CONFIG", "CACHE", "DATA"):
            os.environ.setdefault(f"WANDB_{name}_DIR", str(folder / "wandb"))
    import wandb

    if online and not wandb.login(prompt=False):
        raise RuntimeError("it has no API key; run `wandb login`")
    # One id for all legs of a run, and another if the folder is later used for a new run.
    birth = f"{folder}{(folder / '.lock').stat().st_ino}{options['seed']}"
    run = wandb.init(
        mode=config.mode,
        project=config.project,
        entity=config.entity,
        name=folder.name,
        id=hashlib.sha256(birth.encode()).hexdigest()[:12],
        resume="allow" if online else None,
        dir=folder,
        config=options,
        # Its system monitor would ask cloud metadata addresses about the machine.
        settings=wandb.Settings(console="off", x_disable_stats=True, x_disable_meta=True),
    )
    # wandb's own step may only rise, but a resumed run goes back to its last checkpoint.
    run.define_metric("*", step_metric="step")
    return run
