/** This module evaluates positions for the search. It mirrors ytrain/network/evaluator.py. */

import type { Board } from "../boards/board";
import { closedRings } from "../boards/rings";
import { EMPTY } from "../rules";
import { DEAD, Features, type FeatureSet, type Setting, THREAT, WINS } from "./features";

/**
 * This limits the memory that one run of the network uses. A run's number of slots is its positions
 * times the board's cells times the largest number of neighbours that any cell has.
 */
const MAX_SLOTS_PER_RUN = 1 << 14;

/** These inputs describe a batch of positions on one board. docs/export.md defines the arrays. */
export interface Inputs {
  readonly board: Board;
  readonly settings: readonly Setting[];
  readonly positions: number;
  readonly cells: number;
  readonly features: Float32Array;
  readonly neighbours: Int32Array;
  readonly following: Int32Array;
  readonly groups: Int32Array;
}

/** A network computes policy logits and values, either in the browser or on the server. */
export interface Network {
  readonly sets: readonly FeatureSet[];
  /** The most positions that one run may take, if there is a limit. */
  readonly mostPositions?: number;
  run(inputs: Inputs): Promise<{ logits: Float32Array; values: Float32Array }>;
}

export interface Evaluation {
  /** Each cell's policy logit, which is -Infinity for a move that cannot be best. */
  readonly logits: Float32Array;
  /** The position's value for the mover, from -1 for a sure loss to 1 for a sure win. */
  value: number;
  /** 1 if the mover can win at once, -1 if the opponent has two winning cells, and otherwise 0. */
  readonly proof: number;
}

interface Waiting {
  readonly setting: Setting;
  readonly evaluation: Evaluation;
}

export function now(): number {
  return performance.now() / 1000;
}

/**
 * An evaluator runs the network on positions of one board, and overrides it where the answer is
 * certain: immediate wins, forced blocks and dead cells. A dead cell cannot affect who wins.
 */
export class Evaluator {
  /**
   * The time that one position took in the last batch. It is kept between searches, so that even a
   * search's first batch can be sized to meet its deadline.
   */
  secondsPerPosition = 0;
  private readonly features: Features;
  private readonly neighbours: Int32Array;
  private readonly following: Int32Array;
  private readonly positionsPerRun: number;
  private readonly columns: Float32Array;
  private readonly groups: Int32Array;

  constructor(
    private readonly network: Network,
    readonly board: Board,
  ) {
    const cells = board.neighbours.length;
    const slots = Math.max(...board.neighbours.map((row) => row.length));
    this.features = new Features(board, network.sets);
    this.neighbours = new Int32Array(cells * slots).fill(-1);
    this.following = this.neighbours.slice();
    closedRings(board).forEach((ring, cell) =>
      board.neighbours[cell].forEach((other, slot) => {
        const next = ring[(ring.indexOf(other) + 1) % ring.length];
        this.neighbours[cell * slots + slot] = other;
        if (next < cells) this.following[cell * slots + slot] = next;
      }),
    );
    const fitting = Math.max(1, Math.floor(MAX_SLOTS_PER_RUN / (cells * slots)));
    this.positionsPerRun = Math.min(fitting, network.mostPositions ?? Infinity);
    this.columns = new Float32Array(this.positionsPerRun * this.features.columns.length);
    this.groups = new Int32Array(this.positionsPerRun * cells);
  }

  async evaluate(settings: readonly Setting[]): Promise<Evaluation[]> {
    const { features } = this;
    const [start, evaluations, waiting] = [now(), [] as Evaluation[], [] as Waiting[]];
    for (const setting of settings) {
      features.compute(setting);
      const evaluation = applyTactics(setting.stones, features.tactics);
      evaluations.push(evaluation);
      if (evaluation.proof) continue;
      this.columns.set(features.columns, waiting.length * features.columns.length);
      this.groups.set(features.groups, waiting.length * features.groups.length);
      waiting.push({ setting, evaluation });
      if (waiting.length === this.positionsPerRun) await this.run(waiting.splice(0));
    }
    if (waiting.length) await this.run(waiting);
    const runs = evaluations.filter(({ proof }) => !proof).length;
    if (runs) this.secondsPerPosition = (now() - start) / runs;
    return evaluations;
  }

  private async run(waiting: readonly Waiting[]): Promise<void> {
    const [positions, cells] = [waiting.length, this.board.neighbours.length];
    const { logits, values } = await this.network.run({
      board: this.board,
      settings: waiting.map(({ setting }) => setting),
      positions,
      cells,
      features: this.columns.subarray(0, positions * this.features.columns.length),
      neighbours: this.neighbours,
      following: this.following,
      groups: this.groups.subarray(0, positions * cells),
    });
    waiting.forEach(({ evaluation }, row) => {
      evaluation.value = values[row];
      for (let cell = 0; cell < cells; cell++)
        evaluation.logits[cell] += logits[row * cells + cell];
    });
  }
}

/**
 * Returns the part of an evaluation that needs no network: any proof, and logits of 0 for the moves
 * worth considering and -Infinity for the rest.
 */
function applyTactics(stones: Int8Array, tactics: Uint8Array): Evaluation {
  let wins = 0;
  let threats = 0;
  for (const bits of tactics) {
    if (bits & WINS) wins++;
    if (bits & THREAT) threats++;
  }
  const proof = wins ? 1 : threats > 1 ? -1 : 0;
  const forced = wins ? WINS : threats ? THREAT : 0;
  const logits = new Float32Array(stones.length);
  for (let cell = 0; cell < stones.length; cell++) {
    const alive = stones[cell] === EMPTY && !(tactics[cell] & DEAD);
    if (!(forced ? tactics[cell] & forced : alive)) logits[cell] = -Infinity;
  }
  return { logits, value: proof, proof };
}
