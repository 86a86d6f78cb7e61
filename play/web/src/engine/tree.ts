/** This module grows search trees that last between moves. It mirrors ytrain/search/puct/tree.py. */

import { EMPTY, opponent, type Position } from "../rules";
import { type Evaluator, now } from "./evaluator";
import { descend, expand, type Leaf, likeliest, Node, NONE, WAITING } from "./puct";

/** Leaves are evaluated in batches of at most this size. A small tree gets smaller batches. */
const MAX_LEAVES = 32;
const VISITS_PER_LEAF = 24;

export interface Budget {
  readonly simulations: number;
  /** The reading of `now()` by which the search must end. */
  readonly deadline: number;
  /**
   * If this signal is aborted, the search throws before its next batch. No leaf is then waiting to
   * be evaluated, so every tree can be reused.
   */
  readonly signal?: AbortSignal;
}

export class Tree {
  root = new Node(null, NONE, 0);

  constructor(public position: Position) {}

  rootPriors(): Float32Array {
    const priors = this.root.priors.map((prior) => Math.max(prior, 0));
    for (const child of this.root.children) priors[child.move] = child.prior;
    return priors;
  }

  setRootPriors(priors: Float64Array): void {
    const { root } = this;
    for (const child of root.children) child.prior = priors[child.move];
    root.priors = root.priors.map((old, cell) => (old >= 0 ? priors[cell] : -1));
    root.untried = likeliest(root.priors);
  }

  /**
   * Makes a position on the same board the new root, and returns true. If the tree does not hold
   * that position, changes nothing and returns false.
   */
  advance(position: Position): boolean {
    const { stones } = position;
    const changed = this.position.stones.filter((stone, cell) => stone !== stones[cell]);
    if (changed.some((stone) => stone !== EMPTY)) return false;
    let [node, mover] = [this.root, this.position.toMove];
    for (let left = changed.length; left > 0; left--) {
      const fitting = node.children.filter(({ move }) => stones[move] === mover);
      if (!fitting.length) return false;
      node = fitting.reduce((best, child) => (child.visits >= best.visits ? child : best));
      mover = opponent(mover);
    }
    if (mover !== position.toMove) return false;
    node.parent = null;
    [this.root, this.position] = [node, position];
    return true;
  }
}

export async function evaluateRoots(evaluator: Evaluator, trees: readonly Tree[]): Promise<void> {
  const fresh = trees.filter(({ root }) => root.untried === WAITING);
  const evaluations = await evaluator.evaluate(fresh.map(({ position }) => position));
  fresh.forEach(({ root }, row) => expand(root, evaluations[row]));
}

/**
 * Searches several trees together, and returns the total number of simulations. Their roots must
 * already be evaluated. The budget applies to each tree separately, and a tree's search stops early
 * once its root is proven to be won or lost.
 */
export async function grow(
  evaluator: Evaluator,
  trees: readonly Tree[],
  { simulations, deadline, signal }: Budget,
): Promise<number> {
  const done = trees.map(() => 0);
  for (;;) {
    signal?.throwIfAborted();
    const [leaves, spare] = [[] as Leaf[], deadline - now()];
    trees.forEach(({ root, position }, index) => {
      const count = Math.min(1 + Math.floor(root.visits / VISITS_PER_LEAF), MAX_LEAVES);
      const end = root.proof ? 0 : Math.min(done[index] + count, simulations);
      for (; done[index] < end; done[index]++) {
        const late = evaluator.secondsPerPosition * (leaves.length + 1) >= spare;
        const leaf = late ? null : descend(root, position);
        if (!leaf) break;
        leaves.push(leaf);
      }
    });
    if (!leaves.length) return done.reduce((a, b) => a + b);
    const evaluations = await evaluator.evaluate(leaves);
    leaves.forEach(({ node }, row) => expand(node, evaluations[row]));
  }
}
