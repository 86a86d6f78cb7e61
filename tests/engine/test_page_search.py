"""The page's player against the library's."""

import numpy as np
import pytest
from engine.vectors import game_json, run_engine
from scipy.special import softmax
from scipy.stats import chisquare
from tiny import random_position, tiny_model

from ytrain import SWAP, Ginny, Position, make_board
from ytrain.export.onnx_file import onnx_bytes
from ytrain.network.architecture import Architecture
from ytrain.network.evaluator import Evaluator
from ytrain.system.usage import Usage

# Two real networks differ in the last bits, which would now and then turn a close choice and so
# the rest of a search. This one's answers are a hash of the stones, the same in both languages.
HASHED = """
function hashed(bias, onRun = () => {}) {
  return {
    sets: [],
    async run({ positions, cells, features }) {
      const [logits, values] = [new Float32Array(positions * cells), new Float32Array(positions)];
      for (let row = 0; row < positions; row++) {
        let [hash, sign] = [0, 1];
        for (let cell = 0, at = row * cells * 9; cell < cells; cell++, at += 9) {
          hash += (cell + 3) ** 3 * (101 * features[at + 1] + 977 * features[at + 5]);
          if (!features[at]) sign = -sign;
        }
        for (let cell = 0; cell < cells; cell++) {
          logits[row * cells + cell] = ((hash + 17 * cell * cell) % 101) / 16;
        }
        values[row] = sign * bias + (1 - Math.abs(bias)) * (((hash * 7919) % 65521) / 32768 - 1);
      }
      onRun(positions);
      return { logits, values };
    },
  };
}
"""


class Hashed(Evaluator):
    """`bias` is Black's advantage."""

    usage = Usage()
    architecture = Architecture("ginny", {"width": 16, "depth": 1}, ())

    def __init__(self, bias):
        self.bias = bias

    def outputs(self, batch, features):
        logits, values = np.zeros(len(batch.stones), "f4"), np.zeros(len(batch.wanted), "f4")
        for row in np.flatnonzero(batch.wanted):
            columns = features.columns[batch.cells(row)].astype(int)
            cell = np.arange(len(columns))
            hashed = (cell + 3) ** 3 @ (101 * columns[:, 1] + 977 * columns[:, 5])
            logits[batch.cells(row)] = (hashed + 17 * cell * cell) % 101 / 16
            sign, noise = (-1) ** (1 - columns[:, 0]).sum(), hashed * 7919 % 65521 / 32768 - 1
            values[row] = sign * self.bias + (1 - abs(self.bias)) * noise
        odds = 2 * np.arctanh(values.astype(float).clip(-1 + 1e-15, 1 - 1e-15))
        return {"policy": logits, "value": odds}


SEARCH = """
import { Evaluator } from "@/engine/evaluator";
import { Ginny } from "@/engine/player";
import { opensUnderPieRule } from "@/rules";

export default async (cases) => {
  const answers = [];
  for (const { game, first, last, simulations, bias, model } of cases) {
    const positions = positionsOf(game).slice(first, last);
    const network = model ? await openModel(model) : hashed(bias);
    const evaluator = new Evaluator(network, positions[0].board);
    const players = [new Ginny(evaluator), new Ginny(evaluator)];
    for (const position of positions) {
      const ginny = players[position.toMove];
      const thought = await ginny.analyse(position, { simulations, deadline: Infinity }, 0);
      const visits = Array.from(position.stones, () => 0);
      for (const child of ginny.tree?.root.children ?? []) visits[child.move] = child.visits;
      answers.push({ ...thought, visits: opensUnderPieRule(position) ? null : visits });
    }
  }
  return answers;
};
"""


def test_whole_games_are_searched_alike_with_openings_swaps_reused_trees_and_proofs():
    cases, expected = [], []
    for name, simulations, bias, pie in [
        ("triangle:5", 300, 0, True),
        ("triangle:6", 0, 0, False),
        ("triangle:7", 60, 0.96, True),
        ("bent:5", 200, 0.3, True),
        ("bent:6", 100, -0.96, False),
        ("hex:5", 120, 0.5, True),
        ("hex:4x5", 250, 0, True),
        ("mudcrack:40:1", 90, -0.3, True),
    ]:
        players = [Ginny(tiny_model(), simulations) for _ in range(2)]
        for player in players:
            player._evaluator = Hashed(bias)
        position = Position.start(make_board(name), pie=pie)
        while position.winner is None:
            expected.append(players[position.to_move].analyse(position))
            position = position.play(expected[-1].move)
        game = game_json(position)
        cases.append({"game": game, "last": -1, "simulations": simulations, "bias": bias})

    answers = run_engine(HASHED + SEARCH, cases)

    assert any(analysis.move == SWAP for analysis in expected)
    assert any(analysis.proven and analysis.simulations for analysis in expected)
    assert any(analysis.visits.sum() > analysis.simulations > 0 for analysis in expected)
    for answer, analysis in zip(answers, expected, strict=True):
        assert (answer["move"], answer["simulations"]) == (analysis.move, analysis.simulations)
        assert answer["visits"] in (analysis.visits.tolist(), None)  # an opening keeps no tree
        assert answer["winRate"] == pytest.approx(analysis.win_rate, abs=1e-6)
        assert sum(answer["shares"]) == pytest.approx(1, abs=1e-5)
        assert analysis.move == SWAP or answer["shares"][analysis.move] == max(answer["shares"])


def test_a_search_with_an_exported_network_agrees(tmp_path):
    model, rng, path = tiny_model(), np.random.default_rng(0), tmp_path / "model.onnx"
    path.write_bytes(onnx_bytes(model))
    names = ("triangle:9", "bent:9", "hex:7", "mudcrack:60:1")
    positions = [random_position(make_board(name), rng) for name in names]
    settings = {"first": -1, "simulations": 200, "model": str(path)}

    answers = run_engine(HASHED + SEARCH, [{"game": game_json(p), **settings} for p in positions])

    for position, answer in zip(positions, answers, strict=True):
        analysis = Ginny(model, 200).analyse(position)
        assert analysis.visits[answer["move"]] >= analysis.visits[analysis.move] - 2
        assert np.abs(analysis.visits - answer["visits"]).sum() <= 10
        assert answer["winRate"] == pytest.approx(analysis.win_rate, abs=2e-3)


def test_the_skills_are_the_same_and_choose_as_randomly_as_their_temperature_says():
    source = """
    import { pick } from "@/engine/choice";
    import { SKILLS } from "@/engine/skills";

    export default (scores) => {
      let state = 1;
      Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
      const all = Float64Array.of(...scores, -Infinity);
      return [SKILLS, Array.from({ length: 5000 }, () => pick(all, 0.5))];
    };
    """
    scores = np.array([0.0, 0.4, -0.7])

    skills, picks = run_engine(source, scores.tolist())

    players = [Ginny.skill(level, tiny_model()) for level in range(1, 11)]
    for skill, player in zip(skills, players, strict=True):
        assert skill == pytest.approx({key: getattr(player, key) for key in skill})
    assert chisquare(np.bincount(picks), 5000 * softmax(scores / 0.5)).pvalue > 0.01


def test_a_slow_device_uses_its_time_and_never_overruns_it_even_with_a_large_old_tree():
    source = """
    import { Evaluator } from "@/engine/evaluator";
    import { Ginny } from "@/engine/player";

    export default async ({ game, limits }) => {
      let clock = 0;
      performance.now = () => 1000 * clock;
      const position = positionsOf(game).at(-1);
      const network = hashed(0, (positions) => (clock += 0.125 * positions));
      const [ginny, spent] = [new Ginny(new Evaluator(network, position.board)), []];
      for (const seconds of limits) {
        const start = clock;
        await ginny.analyse(position, { simulations: 4096, deadline: start + seconds }, 0);
        spent.push(clock - start);
      }
      return spent;
    };
    """
    position = random_position(make_board("bent:24"), np.random.default_rng(0), 0.1)
    limits = [0, 30.1, 0.3, 0.1, 0]

    spent = run_engine(HASHED + source, {"game": game_json(position), "limits": limits})

    assert spent == [0.125, 30, 0.25, 0, 0]  # a new position needs one look, whatever the limit
