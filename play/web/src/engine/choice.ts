/** This module chooses a move from a searched tree. It mirrors ytrain/search/puct/choice.py. */

import { range } from "../boards/board";
import type { Position } from "../rules";
import { Features, ON_SHORTEST_WIN } from "./features";
import { POLICY_TEMPERATURE } from "./puct";
import type { Tree } from "./tree";

/** When a position's value is above this, the mover prefers the moves that finish the game. */
const WON = 0.9;
/** A player gives up at most this much value in order to finish sooner. */
const HASTE_TOLERANCE = 0.01;
/** A move's score is its value times this, plus the logarithm of its visits. */
const VALUE_WEIGHT = 14;

/** Returns which cells would leave the mover needing one stone fewer. */
function onShortestWin(position: Position): boolean[] {
  const features = new Features(position.board, ["distance"]);
  features.compute(position);
  const { columns, width } = features;
  return range(position.stones.length).map((cell) => columns[cell * width + ON_SHORTEST_WIN] === 1);
}

/**
 * Raises the priors of the moves on a shortest winning connection, if the game is nearly won. All
 * moves then have much the same value, so the search would not otherwise favour finishing.
 */
export function preferFastestWin(tree: Tree): void {
  if (tree.root.value <= WON || tree.root.proof) return;
  const [priors, shortest] = [Float64Array.from(tree.rootPriors()), onShortestWin(tree.position)];
  const finishing = priors.map((prior, cell) => (shortest[cell] ? Math.sqrt(prior) : 0));
  const total = finishing.reduce((a, b) => a + b);
  if (total) tree.setRootPriors(priors.map((prior, cell) => (prior + finishing[cell] / total) / 2));
}

/** Returns a logit for each of the root's moves, which is -Infinity if it must not be played. */
export function moveScores({ root, position }: Tree): Float64Array {
  const scores = new Float64Array(position.stones.length).fill(-Infinity);
  const standing = root.children.filter(({ proof }) => !proof);
  if (root.proof && root.children.length) {
    const best = Math.sign(root.proof) - root.proof; // the soonest win, or the latest loss
    for (const { move, proof, visits } of root.children) {
      if (proof === best) scores[move] = Math.log(visits);
    }
  } else if (standing.length) {
    for (const { move, value, visits } of standing) {
      const cautious = (root.value - visits * value) / (visits + 1);
      scores[move] = Math.log(visits) + VALUE_WEIGHT * cautious;
    }
    if (root.value > WON) {
      const best = standing.reduce((a, b) => (scores[b.move] >= scores[a.move] ? b : a));
      const [shortest, bar] = [onShortestWin(position), -best.value - HASTE_TOLERANCE];
      const slow = standing.filter(({ move, value }) => !shortest[move] || -value < bar);
      if (slow.length < standing.length) for (const { move } of slow) scores[move] = -Infinity;
    }
  } else {
    // Every searched move is proven to lose, or none was searched, so the network's policy decides.
    root.priors.forEach((prior, cell) => {
      if (prior >= 0) scores[cell] = POLICY_TEMPERATURE * Math.log(prior + 1e-30);
    });
  }
  return scores;
}

export function pick(scores: Float64Array, temperature: number): number {
  const gumbel = (): number => -Math.log(-Math.log(Math.random() || 0.5));
  const noisy = temperature > 0 ? scores.map((score) => score / temperature + gumbel()) : scores;
  return noisy.indexOf(Math.max(...noisy));
}

/** Returns how often `pick` would choose each cell at a temperature of 1. */
export function sharesOf(scores: Float64Array): Float32Array {
  const most = Math.max(...scores);
  const odds = Float32Array.from(scores, (score) => Math.exp(score - most));
  const total = odds.reduce((a, b) => a + b);
  return odds.map((each) => each / total);
}
