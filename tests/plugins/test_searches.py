"""The searches that `search.method` chooses from, the example of one, and faulty ones."""

import json
from pathlib import Path

import numpy as np
import pytest
from commands import ytrain as command
from scipy.optimize import minimize
from scipy.special import softmax
from tiny import random_position, tiny_model
from tiny_runs import tiny_arguments, tiny_train

import ytrain
from ytrain.search.selfplay.policy import regularised_policy
from ytrain.selfplay.generate import generate
from ytrain.selfplay.run.settings import read_settings

EXAMPLE = Path(__file__).parents[2] / "examples/lookahead.py"
KEEP = {"saving.data": True}


@pytest.mark.parametrize("cluster", ["inline", "local"])
def test_the_example_trains_from_outside_the_checkout_with_its_options(tmp_path, cluster):
    postponed = "from __future__ import annotations\nfrom collections" if cluster == "local" else ""
    source = EXAMPLE.read_text().replace("from collections", postponed or "from collections")
    (tmp_path / "mine.py").write_text(source)
    search = {"search.method": "lookahead", "search.options.moves": 3, "plugins": ["mine.py"]}
    options = {"cluster": cluster, "steps": 5, "actors": {"count": 1, "moves": 32}}

    result = command("train", *tiny_arguments("run", **search, **options, **KEEP), cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    samples = list(ytrain.read_dataset(tmp_path / "run"))
    assert max(sample.visits.sum() for sample in samples) == 3


def test_generate_stores_the_values_that_a_plug_in_found(tmp_path):
    words = [f"plugins=[{EXAMPLE}]", "search.method=lookahead", "boards.max_cells=28"]
    generate([f"out={tmp_path}", "games=4", "cluster=inline", "selfplay.precision=float32", *words])
    ginny = ytrain.Ginny(simulations=0)

    for sample in ytrain.read_dataset(tmp_path):
        for move in np.flatnonzero(sample.visits):
            after = sample.position.play(move)
            wanted = 1 if after.winner is not None else 1 - 2 * ginny.evaluate([after])[0][1]
            assert sample.move_values[move] == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(("method", "cluster"), [("puct", "local"), ("policy", "inline")])
def test_a_built_in_method_plays_in_a_run_and_in_generate(tmp_path, capsys, method, cluster):
    options = {"search.method": method, "cluster": cluster, "actors": {"count": 1, "moves": 32}}
    run = tiny_train(tmp_path / "run", steps=5, **options, **KEEP).run
    words = [f"model={run}", f"search.method={method}", "search.simulations=4", "cluster=inline"]

    generate([*words, f"out={tmp_path}/data", "games=3", "boards.max_cells=28", "json=true"])

    assert json.loads(capsys.readouterr().out)["new_games"] == 3
    for sample in (s for source in (run, tmp_path / "data") for s in ytrain.read_dataset(source)):
        if method == "policy":
            assert sample.visits.sum() == sample.visits[sample.move] == 1
        elif sample.visits.any():
            np.testing.assert_allclose(
                sample.policy, sample.visits / sample.visits.sum(), atol=0.03
            )


def test_without_a_search_a_moves_value_is_what_the_rest_of_the_game_showed(tmp_path):
    options = {"search.method": "policy", "selfplay": {"value_horizon": 1e9}}

    tiny_train(tmp_path, steps=5, **options, **KEEP)

    assert ytrain.read_metrics(tmp_path)[-1]["q_loss"] > 0
    for sample in ytrain.read_dataset(tmp_path):
        assert sample.move_values[sample.move] == pytest.approx(1 if sample.won else -1, abs=1e-3)


def test_the_policy_methods_target_maximises_its_regularised_objective():
    rng = np.random.default_rng(0)
    position = random_position(ytrain.make_board("triangle:5"), rng, 0.2)
    ginny = ytrain.Ginny(tiny_model(outputs={"q": "cell"}), 0)
    (outputs,) = ginny.outputs([position])
    is_open = np.isfinite(outputs["policy"])
    prior, q = softmax(outputs["policy"][is_open]), np.tanh(outputs["q"][is_open] / 2)

    def cost(logits):
        own = softmax(logits)
        return -own @ (q - 0.05 * np.log(own) - 0.2 * np.log(own / prior))

    results = regularised_policy([position] * 2000, ginny.outputs, rng, entropy=0.05, kl=0.2)

    best = softmax(minimize(cost, np.zeros(len(q)), tol=1e-9).x)
    np.testing.assert_allclose(results[0].policy[is_open], best, atol=1e-3)
    assert results[0].value == pytest.approx(best @ q, abs=1e-3)
    drawn = np.bincount([result.move for result in results], minlength=len(is_open))
    np.testing.assert_allclose(drawn[is_open] / len(results), best, atol=0.03)


def register(change):
    """Register a search that plays at random, and whose results are then changed."""

    @ytrain.register_search("changed")
    def changed(positions, evaluate, rng, depth=2, *, Rate: float = 0.5):
        def uniform(position):
            policy = (position.stones == 2) / len(position.legal)
            return ytrain.SearchResult(rng.choice(position.legal), policy, 0)

        return [change(uniform(position), position) for position in positions]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r, p: r._replace(move=p.moves[0]), r"its move \d+ is illegal"),
        (lambda r, p: r._replace(move=ytrain.SWAP), "its move -1 is illegal"),
        (lambda r, p: r._replace(move=0.5), "cannot be interpreted as an integer"),
        (lambda r, p: r._replace(policy=2 * r.policy), "not a distribution: its sum is 2"),
        (lambda r, p: r._replace(policy=r.policy * np.nan), "not a distribution"),
        (lambda r, p: r._replace(policy=r.policy[p.legal]), "a number for each of the"),
        (lambda r, p: r._replace(policy=0 * r.policy + 1 / len(p.stones)), "empty cells alone"),
        (lambda r, p: r._replace(value=3), "from -1 to 1, not 3"),
        (lambda r, p: r._replace(visits=r.policy), "whole numbers"),
        (lambda r, p: r._replace(move_values=r.policy + 2), "move_values must be from -1 to 1"),
        (lambda r, p: tuple(r), "not a ytrain.SearchResult"),
    ],
)
def test_a_faulty_result_is_named_with_its_search_and_its_position(tmp_path, change, cause):
    register(change)
    where = r"the search changed failed: on triangle:5 after [a-e][1-5][ a-e1-5]*, .*"
    boards = {"named": ["triangle:5"], "named_share": 1}

    with pytest.raises(ytrain.YtrainError, match=where + cause):
        tiny_train(tmp_path, steps=1, search={"method": "changed"}, boards=boards)

    assert not (tmp_path / "config.yaml").exists()


def test_an_exception_in_a_search_gives_its_file_and_line(tmp_path):
    register(lambda r, p: 1 / 0)

    with pytest.raises(ytrain.YtrainError, match=r"changed failed at .*test_searches.py, line"):
        tiny_train(tmp_path, steps=1, search={"method": "changed"})


def test_visits_without_values_are_kept_but_teach_no_q(tmp_path):
    register(lambda r, p: r._replace(visits=3 * (p.stones == 2)))

    ytrain.register_loss("tried", lambda e: e.visits, "owner")(lambda x, y, _: (x - y) ** 2)
    learner = {"losses": {"q": 1, "tried": 1}}

    tiny_train(tmp_path, steps=5, search={"method": "changed"}, learner=learner, **KEEP)

    last = ytrain.read_metrics(tmp_path)[-1]
    assert last["q_loss"] == 0 < last["tried_loss"]
    for sample in ytrain.read_dataset(tmp_path):
        assert sample.visits[sample.move] == 3 and sample.move_values is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("search.method=mcts", "no search 'mcts', only gumbel, puct, policy"),
        ("search.options.exploration=2", "unknown option 'search.options.exploration'"),
        ("search.method=puct search.options.noise_share=2", "noise_share must be from 0 to 1"),
        ("search.method=changed search.options.dept=2", "did you mean search.options.depth"),
        ("search.method=changed search.options.rate=fast", "must be a number"),
    ],
)
def test_bad_options_of_a_search_are_named(words, cause):
    register(lambda r, p: r)

    with pytest.raises(ytrain.YtrainError, match=cause):
        read_settings(["run=unused", *words.split()])


def test_a_model_without_q_cannot_play_without_a_search(tmp_path):
    with pytest.raises(ytrain.YtrainError, match="needs a network that has the output q"):
        generate([f"out={tmp_path}", "search.method=policy", "cluster=inline"])
