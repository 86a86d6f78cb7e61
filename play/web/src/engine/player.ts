/** Ginny as a player; mirrors `Ginny.analyse` in ytrain/players.py. */

import { YtrainError } from "../errors";
import { canSwap, play, type Position, SWAP } from "../rules";
import { hasten, moveScores, pick, sharesOf } from "./choice";
import type { Evaluator } from "./evaluator";
import { fairOpening } from "./opening";
import { type Budget, evaluateRoots, grow, Tree } from "./tree";

export interface Thought {
  /** A cell, or SWAP. */
  readonly move: number;
  /** For the player about to move. */
  readonly winRate: number;
  /** How Ginny's preference is divided among the cells; it adds up to 1. */
  readonly shares: Float32Array;
  /** The positions that this search looked at, beyond those kept from earlier ones. */
  readonly simulations: number;
}

/** Plays on the evaluator's board, and keeps its tree from one call to the next. */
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
      const { move, value, simulations } = await fairOpening(evaluator, position, budget);
      const shares = Float32Array.from(position.stones, (_, cell) => Number(cell === move));
      return { move, winRate: (1 + value) / 2, shares, simulations };
    }
    const tree = (this.tree = this.tree?.advance(position) ? this.tree : new Tree(position));
    await evaluateRoots(evaluator, [tree]);
    hasten(tree);
    const simulations = await grow(evaluator, [tree], budget);
    const [scores, { value }] = [moveScores(tree), tree.root];
    // Taking the stone puts Black in White's present place, so it turns the value around.
    const swaps = canSwap(position) && value < 0;
    const move = swaps ? SWAP : pick(scores, temperature);
    const winRate = (1 + (swaps ? -value : value)) / 2;
    return { move, winRate, shares: sharesOf(scores), simulations };
  }
}

function opensUnderPieRule(position: Position): boolean {
  return position.pie && !position.moves.length && canSwap(play(position, 0));
}
