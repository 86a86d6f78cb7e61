"""This module mirrors a training run or a ladder (a tournament) to Weights & Biases (wandb).

The local files are the real record, so a failure in wandb never stops the work.
"""

import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ytrain.errors import first_line
from ytrain.system.files import write_atomic
from ytrain.system.process import environment, say
from ytrain.version import commit, folder_commit, version

_ONLINE_SECONDS = 30  # the time limit for starting a wandb run, and for finishing it


@dataclass(frozen=True)
class WandbConfig:
    mode: Literal["offline", "online", "disabled"]
    project: str
    name: str | None
    group: str | None
    tags: tuple[str, ...]
    # Keep this field last. It ends a run's config.yaml, and a file that lacks it is taken to have
    # been cut short.
    entity: str | None


class Tracker:
    """A tracker logs to a wandb run. It does nothing without a run, or after its first error."""

    def __init__(self, run: Any = None) -> None:
        self._run = run

    def log(self, row: dict[str, Any]) -> None:
        self._try(lambda _: self._run.log(row))

    def log_model(self, path: Path, about: dict[str, Any]) -> None:
        def send(wandb: Any) -> None:
            artifact = wandb.Artifact(f"model-{self._run.id}", "model", metadata=about)
            artifact.add_file(str(path), "model.safetensors")
            self._run.log_artifact(artifact, aliases=["latest", path.stem])

        self._try(send)

    def log_pictures(self, key: str, svgs: Sequence[str], **beside: object) -> None:
        """Log the pictures as one HTML panel under `key`, and log `beside` in the same row."""
        self._try(lambda wandb: self._run.log({key: wandb.Html("".join(svgs)), **beside}))

    def log_table(self, key: str, rows: Sequence[dict[str, Any]]) -> None:
        data = [list(row.values()) for row in rows]
        self._try(lambda wandb: self._run.log({key: wandb.Table(list(rows[0]), data)}))

    def _try(self, action: Callable[[Any], object]) -> None:
        if self._run:
            import wandb

            try:
                action(wandb)
            except Exception as error:
                self._run = None
                say(f"wandb is off for the rest of this run: {first_line(error)}")


@contextmanager
def tracking(
    config: WandbConfig, folder: Path, options: dict[str, Any], kind: str = "train"
) -> Iterator[Tracker]:
    """Yield a tracker for the work in `folder`, and finish its wandb run when the block ends.

    `options` becomes the wandb run's config, and `kind` its job type. If wandb is disabled or
    cannot start, the tracker does nothing.
    """
    tracker, stack = Tracker(), ExitStack()
    try:
        if config.mode != "disabled":
            tracker = Tracker(_start(config, folder.resolve(), options, kind, stack))
    except Exception as error:
        say(f"wandb is off for this run: {first_line(error)}")
    try:
        yield tracker
    finally:
        with suppress(Exception):
            stack.close()


def _start(
    config: WandbConfig, folder: Path, options: dict[str, Any], kind: str, stack: ExitStack
) -> Any:
    """Start or resume the folder's wandb run, and register its clean-up on `stack`."""
    online = config.mode == "online"
    # In offline mode, wandb's settings and logs are kept out of the user's home folder.
    homes = {f"WANDB_{name}_DIR": str(folder / "wandb") for name in ("CONFIG", "CACHE", "DATA")}
    quiet = {"WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true", "WANDB_MODE": config.mode}
    stack.enter_context(environment(**quiet, **({} if online else homes)))
    # Without this, wandb's loggers print a traceback for every line that a full disk refuses.
    stack.callback(setattr, logging, "raiseExceptions", logging.raiseExceptions)
    logging.raiseExceptions = False
    import wandb

    if wandb.run is None:  # If the caller has a wandb run, its service must be left running.
        stack.callback(wandb.teardown)
    # wandb refuses to log in while the caller has a wandb run of its own. In that case, only check
    # that an API key is stored.
    if online and not (wandb.api.api_key if wandb.run else wandb.login(prompt=False)):
        raise RuntimeError("it has no API key; run `wandb login`")
    # The id is stored, so that a run keeps one wandb id however often it is resumed.
    identity = folder / "wandb" / "run-id"
    if not (resumed := identity.is_file()):
        write_atomic(identity, secrets.token_hex(6))
    commits = {"git_commit": commit(), "project_commit": folder_commit(Path())}
    run = wandb.init(
        mode=config.mode,
        project=config.project,
        entity=config.entity,
        name=config.name or folder.name,
        group=config.group,
        tags=config.tags,
        job_type=kind,
        id=identity.read_text().strip(),
        resume="allow" if resumed else None,  # Offline, this is stored for `wandb sync`.
        reinit="create_new",
        dir=folder,
        config={**options, "ytrain_version": version(), **commits},
        settings=wandb.Settings(
            console="off",
            init_timeout=_ONLINE_SECONDS,
            finish_timeout=_ONLINE_SECONDS,
            # wandb's system monitor would ask cloud metadata addresses about the machine.
            x_disable_stats=True,
            x_disable_meta=True,
        ),
    )
    stack.callback(run.finish)
    # Plots use the logged training step as their x-axis. wandb's own step counter cannot serve,
    # since it may only rise, and a resumed run goes back to the step of its last checkpoint.
    if kind == "train":
        run.define_metric("*", step_metric="step")
    return run
