/** This module lists the best few moves of a searched tree, for analysis and review. */

import { legalCells } from "../rules";
import type { Node } from "./puct";
import type { Tree } from "./tree";

const MAX_CANDIDATES = 5;
const MAX_LINE = 8;

export interface Candidate {
  /** The move, followed by the moves that the search expects after it. */
  readonly line: readonly number[];
  /** The win rate of the player who makes the move. */
  readonly winRate: number;
  /** The number of positions searched after the move. */
  readonly visits: number;
}

/** Returns the best moves that were searched, in the order of `scores`. */
export function candidatesOf({ root }: Tree, scores: Float64Array): Candidate[] {
  return root.children
    .toSorted((a, b) => scores[b.move] - scores[a.move] || a.value - b.value)
    .slice(0, MAX_CANDIDATES)
    .map((child) => ({
      line: lineFrom(child),
      winRate: (1 - child.value) / 2,
      visits: child.visits,
    }));
}

/**
 * Returns the most visited cell other than `move`, or the one with the highest prior if no other
 * cell has been visited.
 */
export function runnerUp(tree: Tree, move: number): number | null {
  const weights = Float64Array.from(tree.rootPriors());
  for (const child of tree.root.children) weights[child.move] += child.visits;
  const others = legalCells(tree.position).filter((cell) => cell !== move);
  return others.length ? others.reduce((a, b) => (weights[b] >= weights[a] ? b : a)) : null;
}

function lineFrom(first: Node): number[] {
  const line = [];
  for (let node: Node | undefined = first; node && line.length < MAX_LINE; node = reply(node)) {
    line.push(node.move);
  }
  return line;
}

/**
 * Returns the child that the search expects to be played. In a proven position, that is the one
 * that wins soonest or loses latest. Otherwise it is the most visited unproven child.
 */
function reply({ children, proof }: Node): Node | undefined {
  const fitting = children.filter((child) => child.proof === Math.sign(proof) - proof);
  return fitting.sort((a, b) => b.visits - a.visits).at(0);
}
