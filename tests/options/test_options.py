from dataclasses import dataclass
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir

from ytrain.config.arguments import Arguments, as_arguments, combinations, parse_arguments
from ytrain.config.options import load_options
from ytrain.config.validation import build
from ytrain.errors import YtrainError
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.run.settings import settings_of
from ytrain.system.files import read_text, write_atomic

PRESETS = [path.stem for path in (Path(__file__).parents[2] / "conf" / "preset").glob("*.yaml")]


def options(*arguments):
    return load_options("train", TrainConfig, arguments)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_valid_and_names_its_own_folder(preset):
    assert options(f"preset={preset}").run == f"runs/{preset}"


def test_arguments_lie_over_a_config_file_and_that_over_the_preset(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("preset: smoke\nseed: 3\nlearner: {batch: 7}\n")

    config = options("--config", str(file), "seed=4")

    assert (config.preset, config.seed, config.learner.batch) == ("smoke", 4, 7)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_a_config_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    file = tmp_path / "mine.yaml"
    file.write_bytes("Run: café\r\n\r\nLEARNER:\r\n  Rate: 1e-3\r\n".encode(encoding))

    config = options(f"--config={file}")

    assert (config.run, config.learner.rate) == ("café", 0.001)


@pytest.mark.parametrize("text", ["my runs/a,b", "a=b", "C(1)[2]", "007", "${home}", "true"])
def test_a_path_needs_no_quoting(text):
    assert options(f"run={text}").run == text


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("minuets=3", "unknown option 'minuets'; did you mean minutes?"),
        ("+minuets=3", "unknown option 'minuets'"),
        ("batch=3", "did you mean learner.batch?"),
        ("minutes=soon", "minutes must be a number, not 'soon'"),
        ("minutes=nan", "minutes must be a number"),
        ("minutes=-1", "minutes must be at least"),
        ("minutes=", "minutes must be a number"),
        ("seed=1.5", "seed must be a whole number"),
        ("seed=1,2", "--multirun"),
        ("json=maybe", "json must be true or false"),
        ("preset=huge", "preset must be one of"),
        ("wandb.mode=loud", "one of offline, online, disabled"),
        ("learner=3", "learner must be a set of options"),
        ("learner.losses.value=-1", "learner.losses.value must be at least 0"),
        ("--config=~absent.yaml", "cannot read the config file ~absent.yaml"),
        ("boards.hex=1e308", "boards.hex must be from 0 to"),
        ("learner.losses.value=1e308", "learner.losses.value must be from 0 to"),
        ("minutes=1e308", "minutes must be from"),
        ("run=", "run= needs a folder"),
        ("smoke", "options are written key=value"),
        ("--config=absent.yaml", "cannot read the config file absent.yaml"),
        ("cluster=lokal", "cluster must be inline, local, auto or HOST:PORT"),
        ("cluster=head:99999", "HOST:PORT"),
        ("cluster=http://127.0.0.1:8265", "ray job submit"),
        ("actors.count=0", "actors.count must be from 1"),
        ("actors.gpus=2", "actors.gpus must be from"),
        ("actors.cpus=1.5", "whole number"),
    ],
)
def test_a_bad_option_is_named_in_one_line(argument, cause):
    with pytest.raises(YtrainError) as caught:
        options(argument)

    assert cause in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: 1\n  minutes: [", "line 2"),
        ("- 1\n- 2", "must hold `key: value` lines"),
        ("a: &a [1]\nb: *a", "alias"),
        ("run: ${", "cannot read the config file"),
        ("seed: " + "[" * 50 + "]" * 50, "nested over 20 deep"),
        ("#" * 1_000_001, "over the limit"),
        ("sed: 1", "did you mean seed?"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_config_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)

    with pytest.raises(YtrainError) as caught:
        options(f"--config={tmp_path / 'bad.yaml'}")

    assert cause in str(caught.value)


def test_python_options_mean_what_the_command_line_does():
    named = ["bent:5", "it's, mine.json"]
    given = {"preset": "smoke", "run": Path("a b"), "steps": None, "json": True}

    config = options(
        *as_arguments({**given, "learner": {"rate": 1e-5}, "boards": {"named": named}})
    )

    assert (config.preset, config.run, config.steps, config.json) == ("smoke", "a b", None, True)
    assert (config.learner.rate, list(config.boards.named)) == (1e-5, named)


def test_options_can_be_read_inside_another_hydra_app(tmp_path):
    (tmp_path / "app.yaml").write_text("answer: 42\n")

    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert options("seed=5").seed == 5
        assert compose("app").answer == 42


def sweep(*words):
    jobs = combinations(parse_arguments("train", TrainConfig, words, multirun=True))
    return [settings_of(Arguments("train", job)) for job in jobs]


def test_a_sweep_is_every_combination():
    jobs = sweep("seed=range(1,3)", "run=my, runs", "preset=glob(s*)", "init=null")

    assert [(job.seed, job.run, job.preset) for job in jobs] == [
        (s, "my, runs", "smoke") for s in (1, 2)
    ]
    assert len(sweep("seed=1,2", "boards=hex,all")) == 4


@pytest.mark.parametrize(
    "argument", ["seed=range(3,1)", "minutes=interval(1,2)", "preset=glob(x*)"]
)
def test_a_sweep_must_list_its_values(argument):
    with pytest.raises(YtrainError, match="lists no values"):
        sweep(argument)


def test_a_config_file_may_use_dotted_keys(tmp_path):
    (tmp_path / "mine.yaml").write_text("learner.rate: 0.5\nlearner: {batch: 7}\n")

    learner = options(f"--config={tmp_path / 'mine.yaml'}").learner

    assert (learner.rate, learner.batch) == (0.5, 7)


def test_a_missing_required_option_is_named():
    @dataclass
    class Needs:
        file: str

    with pytest.raises(YtrainError, match="file= is required"):
        build(Needs, {"file": None})


def test_old_mac_line_ends_become_newlines(tmp_path):
    (tmp_path / "old").write_bytes(b"a\rb\r\nc")

    assert read_text(tmp_path / "old", "file", 99) == "a\nb\nc"


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()

    with pytest.raises(YtrainError, match="cannot write"):
        write_atomic(tmp_path / "taken", "text")

    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
