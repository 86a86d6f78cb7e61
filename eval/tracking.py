"""Mirror a run or a ladder to wandb. Its own files are the record, so a failure stops nothing."""

import logging
import secrets
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ytrain import __version__
from ytrain.errors import first_line
from ytrain.system.files import write_atomic
from ytrain.system.process import environment, say

_ONLINE_SECONDS = 30  # to reach the server, at the start and at the end


@dataclass(frozen=True)
class WandbConfig:
    mode: Literal["offline", "online", "disabled"]
    project: str
    name: str | None
    group: str | None
    tags: tuple[str, ...]
    entity: str | None  # last, which is how a run's config.yaml is known to be whole


class Tracker:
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
    identity = folder / "wandb" / "run-id"  # one for a run, however often it is resumed
    if not (resumed := identity.is_file()):
        write_atomic(identity, secrets.token_hex(6))
    commits = {
        "git_commit": _commit(Path(__file__).resolve().parent),
        "project_commit": _commit(Path()),
    }
    run = wandb.init(
        mode=config.mode,
        project=config.project,
        entity=config.entity,
        name=config.name or folder.name,
        group=config.group,
        tags=config.tags,
        job_type=kind,
        id=identity.read_text().strip(),
        resume="allow" if resumed else None,  # offline, this is stored for `wandb sync` to act on
        reinit="create_new",
        dir=folder,
        config={**options, "ytrain_version": __version__, **commits},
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
    if kind == "train":
        run.define_metric("*", step_metric="step")
    return run


def _commit(folder: Path) -> str | None:
    """Of the repository that tracks this folder, which is not one that only holds its venv."""
    command = ["git", "-C", str(folder), "ls-files", "--error-unmatch", "."]
    try:
        subprocess.run(command, capture_output=True, check=True)
        return subprocess.check_output(
            [*command[:3], "rev-parse", "HEAD"], stderr=subprocess.DEVNULL, text=True
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
