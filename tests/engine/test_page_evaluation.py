"""The page's rules, features and network answers against the library's."""

import base64
from itertools import combinations

import numpy as np
from engine.vectors import every_family, game_json, run_engine
from sample_boards import random_game
from tiny import random_position, tiny_model

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.export.onnx_file import onnx_bytes
from ytrain.features.compute import compute_features
from ytrain.features.sets import BUILT_IN_SETS, FEATURE_VERSION
from ytrain.network.cpu.kernel import KernelEvaluator
from ytrain.network.evaluator import evaluate

RULES = """
import { canSwap, legalCells } from "@/rules";

export default (games) =>
  games.map((game) => {
    const position = positionsOf(game).at(-1);
    const { stones, toMove, winner } = position;
    return [stones, toMove, winner, canSwap(position), legalCells(position)];
  });
"""

FEATURES = """
import { FEATURE_SETS, FEATURE_VERSION, Features } from "@/engine/features";

export default (cases) => ({
  declared: [FEATURE_VERSION, Object.entries(FEATURE_SETS)],
  answers: cases.map(([game, sets]) => {
    const positions = positionsOf(game);
    const features = new Features(positions[0].board, sets);
    features.compute(positions[positions.length >> 1]); // must leave no trace
    features.compute(positions.at(-1));
    const { columns, groups, tactics } = features;
    return [Buffer.from(columns.buffer).toString("base64"), groups, tactics];
  }),
});
"""

VALUES = """
import { Evaluator } from "@/engine/evaluator";

export default async ({ model, batches }) => {
  const [network, answers] = [await openModel(model), []];
  for (const games of batches) {
    const positions = games.map((game) => positionsOf(game).at(-1));
    answers.push(await new Evaluator(network, positions[0].board).evaluate(positions));
  }
  return answers;
};
"""


def test_the_rules_agree_on_random_games():
    games = [random_game(board, seed) for board in every_family() for seed in range(8)]

    answers = run_engine(RULES, list(map(game_json, games)))

    assert {game.winner for game in games} == {0, 1, None}
    assert answers == [
        [game.stones.tolist(), game.to_move, game.winner, game.can_swap, game.legal.tolist()]
        for game in games
    ]


def test_the_features_agree_exactly_on_every_family_and_for_every_choice_of_sets():
    rng, names = np.random.default_rng(0), list(BUILT_IN_SETS)
    fills = (0, 0.1, 0.25, 0.4, 0.6, 0.8, 1)
    cases = [(random_position(b, rng, fill), names) for b in every_family() for fill in fills]
    for count in range(len(names)):
        for sets in combinations(reversed(names), count):
            cases.append((random_position(make_board("bent:6"), rng), sets))

    result = run_engine(FEATURES, [(game_json(position), sets) for position, sets in cases])

    assert result["declared"] == [FEATURE_VERSION, list(map(list, BUILT_IN_SETS.items()))]
    for (position, sets), (columns, groups, tactics) in zip(cases, result["answers"], strict=True):
        expected = compute_features(pack([position]), sets)
        found = np.frombuffer(base64.b64decode(columns), np.float32).reshape(len(groups), -1)
        np.testing.assert_array_equal(found, expected.columns, f"{position} with {sets}")
        assert (groups, tactics) == (expected.groups.tolist(), expected.tactics.tolist())


def test_logits_values_and_proofs_agree_in_onnxruntime_web(tmp_path):
    model, rng = tiny_model(width=32), np.random.default_rng(1)
    (tmp_path / "model.onnx").write_bytes(onnx_bytes(model))
    fills = (0, 0.1, 1, 0.3, 0.4, 0.5, 0.7)  # on the largest board, more than one run holds
    batches = [[random_position(board, rng, fill) for fill in fills] for board in every_family()]
    games = [list(map(game_json, positions)) for positions in batches]

    answers = run_engine(VALUES, {"model": str(tmp_path / "model.onnx"), "batches": games})

    assert {row["proof"] for rows in answers for row in rows} == {-1, 0, 1}
    evaluator = KernelEvaluator(model.architecture, model.weights)
    for positions, rows in zip(batches, answers, strict=True):
        batch = pack(positions)
        logits, values, proofs = evaluate(evaluator, batch)
        assert [row["proof"] for row in rows] == proofs.tolist()
        np.testing.assert_allclose([row["value"] for row in rows], values, atol=1e-4)
        for index, row in enumerate(rows):
            found = [-np.inf if logit is None else logit for logit in row["logits"]]
            np.testing.assert_allclose(found, logits[batch.cells(index)], atol=1e-4)
