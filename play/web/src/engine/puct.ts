/**
 * This module holds the inner loops of the search, which is AlphaZero's tree search (PUCT),
 * extended to prove wins and losses. It mirrors ytrain/search/puct/nodes.py, which explains the
 * method.
 */

import { type Colour, opponent } from "../rules";
import type { Evaluation } from "./evaluator";
import type { Setting } from "./features";

const [EXPLORATION, EXPLORATION_GROWTH, EXPLORATION_BASE] = [0.75, 0.45, 500];
const UNTRIED_PENALTY = 0.3;
export const POLICY_TEMPERATURE = 2.3;
export const [NONE, WAITING] = [-1, -2];

const NO_PRIORS: Float32Array = new Float32Array(0);

export class Node {
  /** The value for the player about to move here. */
  value = 0;
  /** The network's value of this position. */
  estimate = 0;
  visits = 0;
  /** The number of simulations through this node whose leaves are not yet evaluated. */
  pending = 0;
  /** This is n if the mover has a proven win in n moves, -n for such a loss, and otherwise 0. */
  proof = 0;
  /** The likeliest untried move, NONE if all are tried, or WAITING before the evaluation. */
  untried = WAITING;
  /** The priors of the moves not yet tried, and -1 for the others. */
  priors = NO_PRIORS;
  /** The children, newest first. */
  readonly children: Node[] = [];

  constructor(
    public parent: Node | null,
    readonly move: number,
    public prior: number,
  ) {
    addPending(this);
  }
}

export interface Leaf extends Setting {
  readonly node: Node;
}

function addPending(leaf: Node): void {
  for (let node: Node | null = leaf; node; node = node.parent) node.pending++;
}

/**
 * Adds a leaf below the most promising line, or returns null if that line ends in a leaf that is
 * still waiting for its evaluation.
 */
export function descend(root: Node, start: Setting): Leaf | null {
  const stones = start.stones.slice();
  let toMove: Colour = start.toMove;
  for (let node = root; node.untried !== WAITING;) {
    const child = select(node);
    const move = child ? child.move : node.untried;
    stones[move] = toMove;
    toMove = opponent(toMove);
    if (!child) {
      node.children.unshift(new Node(node, move, node.priors[move]));
      node.priors[move] = -1;
      node.untried = likeliest(node.priors);
      return { node: node.children[0], stones, toMove };
    }
    node = child;
  }
  return null;
}

/** Returns the child to visit, or null if the likeliest untried move scores higher. */
function select(node: Node): Node | null {
  const visits = node.visits + node.pending;
  const growth = EXPLORATION_GROWTH * Math.log(1 + visits / EXPLORATION_BASE);
  const exploration = (EXPLORATION + growth) * Math.sqrt(visits);
  let best = null;
  let bestScore = -Infinity;
  let tried = 0;
  for (const child of node.children) {
    tried += child.prior;
    if (child.proof) continue;
    // Pending simulations count as losses (virtual loss), which spreads out a batch.
    const count = child.visits + child.pending;
    const value = -(child.value * child.visits + child.pending) / count;
    const score = value + (exploration * child.prior) / (1 + count);
    if (score > bestScore) [best, bestScore] = [child, score];
  }
  if (node.untried === NONE) return best;
  // The worse the tried moves look, the less there is to lose by trying another.
  const penalty = UNTRIED_PENALTY * (1 + node.value) * Math.sqrt(tried);
  const score = node.value - penalty + exploration * node.priors[node.untried];
  return score > bestScore ? null : best;
}

export function likeliest(priors: Float32Array): number {
  let best = NONE;
  for (let cell = 0, most = -1; cell < priors.length; cell++) {
    if (priors[cell] > most) most = priors[(best = cell)];
  }
  return best;
}

/** Gives a waiting leaf its evaluation, and brings its ancestors up to date. */
export function expand(leaf: Node, { logits, value, proof }: Evaluation): void {
  const most = logits.reduce((a, b) => Math.max(a, b));
  const odds = logits.map((logit) => Math.exp((logit - most) / POLICY_TEMPERATURE));
  const total = odds.reduce((a, b) => a + b);
  leaf.priors = odds.map((each, cell) => (logits[cell] > -Infinity ? each / total : -1));
  leaf.untried = likeliest(leaf.priors);
  leaf.estimate = value;
  leaf.proof = proof < 0 ? -2 : proof;
  for (let node: Node | null = leaf; node; node = node.parent) {
    node.visits++;
    node.pending--;
    revalue(node);
  }
}

/** Recomputes a node's proof and value. Moves that are proven to lose drop out of the mean. */
function revalue(node: Node): void {
  let [total, weight, refuted] = [0, 1, 0];
  let [soonestWin, latestLoss, undecided] = [Infinity, 0, node.untried !== NONE];
  for (const child of node.children) {
    if (child.proof < 0) {
      soonestWin = Math.min(soonestWin, 1 - child.proof);
    } else if (child.proof > 0) {
      latestLoss = Math.max(latestLoss, 1 + child.proof);
      refuted += child.prior;
    } else {
      undecided = true;
      total -= child.value * child.visits;
      weight += child.visits;
    }
  }
  if (soonestWin < Infinity) node.proof = soonestWin;
  else if (!undecided) node.proof = -latestLoss;
  node.value = Math.sign(node.proof) || (total + node.estimate * (1 - refuted) - refuted) / weight;
}
