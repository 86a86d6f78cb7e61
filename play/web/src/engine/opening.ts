/**
 * This module finds Black's fairest first move under the pie rule, which lets White swap, that is,
 * take over Black's first stone. It mirrors ytrain/search/puct/opening.py.
 */

import { legalCells, play, type Position } from "../rules";
import type { Candidate } from "./candidates";
import { type Evaluator, now } from "./evaluator";
import { type Budget, evaluateRoots, grow, Tree } from "./tree";

/**
 * At least this many first moves are evaluated, even with no simulations or time. The policy cannot
 * be used instead, since it points at the strongest move and not the fairest.
 */
const FEWEST_CANDIDATES = 24;
const FINALISTS = 4;
/** The number of first moves that are evaluated between two checks of the deadline. */
const TOGETHER = 8;

/**
 * Finds the first move that leaves the most even game, since White will take the better side. Half
 * the budget goes on evaluating random cells once each, and the rest on searching the fairest few,
 * the finalists.
 *
 * Returns the move, Black's value once White has chosen a side, the simulations spent, and the
 * finalists, each with Black's win rate if White does not swap.
 */
export async function fairOpening(
  evaluator: Evaluator,
  start: Position,
  budget: Budget,
): Promise<{ move: number; value: number; simulations: number; candidates: Candidate[] }> {
  const glances = Math.max(FEWEST_CANDIDATES, Math.floor(budget.simulations / 2));
  const cells = shuffled(legalCells(start)).slice(0, glances);
  const trees: Tree[] = [];
  // The first FEWEST_CANDIDATES moves are evaluated even after the deadline. That costs no time on
  // the game's clock, which has not started.
  while (cells.length && (trees.length < FEWEST_CANDIDATES || now() < budget.deadline)) {
    budget.signal?.throwIfAborted();
    trees.push(...cells.splice(0, TOGETHER).map((cell) => new Tree(play(start, cell))));
    await evaluateRoots(evaluator, trees);
  }
  const finalists = fairestFirst(trees).slice(0, FINALISTS);
  const simulations = Math.floor(Math.max(budget.simulations - trees.length, 0) / FINALISTS);
  const done = await grow(evaluator, finalists, { ...budget, simulations });
  const [{ position, root }] = fairestFirst(finalists); // This also sorts `finalists`.
  const value = -Math.abs(root.value);
  const candidates = finalists.map((tree) => ({
    line: tree.position.moves,
    winRate: (1 - tree.root.value) / 2,
    visits: tree.root.visits,
  }));
  return { move: position.moves[0], value, simulations: trees.length + done, candidates };
}

/** Returns the network's win rate for Black after each first move, if White does not swap. */
export async function rateOpenings(
  evaluator: Evaluator,
  start: Position,
  cells: readonly number[],
): Promise<number[]> {
  const evaluations = await evaluator.evaluate(cells.map((cell) => play(start, cell)));
  return evaluations.map(({ value }) => (1 - value) / 2);
}

function fairestFirst(trees: Tree[]): Tree[] {
  return trees.sort((a, b) => Math.abs(a.root.value) - Math.abs(b.root.value));
}

function shuffled(cells: readonly number[]): number[] {
  const keyed = cells.map((cell) => ({ cell, key: Math.random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ cell }) => cell);
}
