"""The `ytrain generate` command stores one model's self-play games, with no learning."""

import json
import zlib
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ytrain.config.arguments import parse_arguments
from ytrain.config.options import compose_config, resolve
from ytrain.config.ranges import Positive
from ytrain.config.validation import build, unknown_option
from ytrain.errors import YtrainError
from ytrain.eval.progress import display
from ytrain.model import load_model
from ytrain.selfplay.config import NetworkConfig, TrainConfig
from ytrain.selfplay.data.parquet import DatasetWriter, describe
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.run.settings import gather_plugin_shares
from ytrain.selfplay.training.placement import make_recipe, open_source, place_learner
from ytrain.system.allocator import reuse_large_blocks
from ytrain.system.files import user_path
from ytrain.system.process import print_result

# The command accepts these options of `ytrain train`, besides its own in `_OWN`.
_OPTIONS = (
    "preset",
    "boards",
    "search",
    "selfplay",
    "actors",
    "cluster",
    "seed",
    "json",
    "plugins",
)
_OWN = ("model", "games", "out")
# This is included in the seed, so that the command's random numbers differ from those of a training
# run with the same `seed` option.
_STREAM = 3
_SAVE_SECONDS = 30  # the time between saves, which limits what is lost if the process is killed


@dataclass(frozen=True)
class GenerateConfig(TrainConfig):
    model: str
    games: Positive
    out: str


def generate(words: list[str]) -> None:
    """Run `ytrain generate` with these command-line words."""
    arguments = parse_arguments("generate", GenerateConfig, words)
    for key in arguments.keys:
        if key.partition(".")[0] not in (*_OWN, *_OPTIONS, "experiment"):
            raise unknown_option(key, [*_OWN, *_OPTIONS])
    config = build(GenerateConfig, gather_plugin_shares(resolve(compose_config(arguments))))
    with RunDirectory(config.out).locked():
        total, new, positions = _play(config)
    result = {"out": config.out, "games": total, "new_games": new, "new_positions": positions}
    said = (
        f"{config.out} holds {total:,} such games. {new:,} are new, with {positions:,} positions."
    )
    print_result(json.dumps(result) if config.json else said)


def _play(config: GenerateConfig) -> tuple[int, int, int]:
    """Play the games that are missing, and return the total games, new games and new positions.

    Stored games count towards the total if the same model, seed and options made them, so an
    interrupted command can be resumed.
    """
    model, folder = load_model(config.model, verify=False), user_path(config.out)
    if (folder / "config.yaml").exists():
        raise YtrainError(f"{folder} is a run directory; choose another out=")
    network = NetworkConfig(**vars(config.network) | NetworkConfig.values_for(model.architecture))
    config = replace(
        config, network=network, learner=replace(config.learner, threads=1, device="cpu")
    )
    recipe = {name: asdict(getattr(config, name)) for name in ("boards", "search", "selfplay")}
    about = json.loads(json.dumps({"model": model.digest, "seed": config.seed, **recipe}))
    files = sorted(folder.glob("[!.]*.parquet"))
    stored = list(map(describe, files))
    had = done = sum(file["games"] for file in stored if file.items() >= about.items())
    writer, positions = DatasetWriter(folder, about, _SAVE_SECONDS), 0
    if done >= config.games:
        return done, 0, 0
    reuse_large_blocks()
    with (
        closing(open_source(config, RunDirectory(folder).cluster_log)) as source,
        place_learner(config),
        display("games") as progress,
    ):
        load_model(config.model)  # Verifying it may start JAX, which has now been placed.
        source.connect()
        seed = (config.seed, _STREAM, _checksum(files))
        source.start(make_recipe(config), model.weights, config.boards.growth_steps, seed)
        try:
            while done < config.games:
                games = source.collect(-1)[: config.games - done]
                writer.add(games)
                done, positions = done + len(games), positions + sum(g.positions for g in games)
                progress.update(done, config.games, f"{positions:,} positions")
        finally:
            writer.flush()
    return done, done - had, positions


def _checksum(files: list[Path]) -> int:
    """Return a number that tells this set of files from any other, and is 0 for none.

    The number is part of the seed of the new games. Storing those games adds files, which changes
    the number. A seed therefore comes up again only if the games that it produced have been
    removed, so no stored game is played twice.
    """
    return zlib.crc32("".join(f"{file.name}{file.stat().st_size} " for file in files).encode())
