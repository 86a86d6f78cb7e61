/** This module chooses Ginny's moves. It mirrors `Ginny.analyse` in ytrain/players.py. */

import { YtrainError } from "../errors";
import { canSwap, opensUnderPieRule, type Position, SWAP } from "../rules";
import { type Candidate, candidatesOf, runnerUp } from "./candidates";
import { preferFastestWin, moveScores, pick, sharesOf } from "./choice";
import type { Evaluator } from "./evaluator";
import { fairOpening } from "./opening";
import { type Budget, evaluateRoots, grow, Tree } from "./tree";

/** A thought is the result of one search: the chosen move, and what Ginny found on the way. */
export interface Thought {
  /** The chosen move, which is a cell or SWAP. */
  readonly move: number;
  /** The chance that the player about to move wins. */
  readonly winRate: number;
  /** Ginny's preference for each cell, as probabilities that add up to 1. */
  readonly shares: Float32Array;
  /** The number of simulations that this search ran. */
  readonly simulations: number;
  /** The root's visit count, which includes visits kept from earlier searches. */
  readonly visits: number;
  /** Whether the search has proven a win or a loss. */
  readonly proven: boolean;
  /** The best few moves, best first. The list may be empty if there was no search. */
  readonly candidates: readonly Candidate[];
  /** The cell that Ginny likes next best, if there is another. */
  readonly second: number | null;
}

/** This player searches on the evaluator's board, and reuses its tree between calls. */
export class Ginny {
  private tree: Tree | null = null;

  constructor(private readonly evaluator: Evaluator) {}

  async analyse(position: Position, budget: Budget, temperature: number): Promise<Thought> {
    const { evaluator } = this;
    budget.signal?.throwIfAborted();
    if (position.winner !== null) {
      throw new YtrainError("the game is over, so there is no move to choose");
    }
    if (opensUnderPieRule(position)) {
      const { value, ...opening } = await fairOpening(evaluator, position, budget);
      const shares = Float32Array.from(position.stones, (_, cell) => Number(cell === opening.move));
      const [visits, second] = [opening.simulations, opening.candidates.at(1)?.line[0] ?? null];
      return { ...opening, winRate: (1 + value) / 2, shares, visits, proven: false, second };
    }
    const lastRoot = this.tree?.root;
    const tree = (this.tree = this.tree?.advance(position) ? this.tree : new Tree(position));
    await evaluateRoots(evaluator, [tree]);
    // In a won game, `preferFastestWin` raises the priors of the moves that finish it. It runs only
    // once for each root, because live analysis searches the same root many times, and raising
    // those priors each time would leave the other moves with almost no visits.
    if (tree.root !== lastRoot) preferFastestWin(tree);
    const simulations = await grow(evaluator, [tree], budget);
    const [scores, { value, proof, visits }] = [moveScores(tree), tree.root];
    // Swapping puts Black in White's present place, so it negates the value.
    const swaps = canSwap(position) && value < 0;
    const move = swaps ? SWAP : pick(scores, temperature);
    const winRate = (1 + (swaps ? -value : value)) / 2;
    const candidates = candidatesOf(tree, scores);
    // A root that was proven without a search has no children, and so gives no candidates.
    if (proof && !swaps && !candidates.length) candidates.push({ line: [move], winRate, visits });
    if (canSwap(position)) {
      candidates.splice(swaps ? 0 : candidates.length, 0, {
        line: [SWAP],
        winRate: (1 - value) / 2,
        visits,
      });
    }
    const [shares, second] = [sharesOf(scores), runnerUp(tree, move)];
    return { move, winRate, shares, simulations, visits, proven: proof !== 0, candidates, second };
  }
}
