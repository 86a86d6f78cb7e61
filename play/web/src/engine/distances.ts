/**
 * This module measures how many stones one colour needs to connect. It mirrors `measure` in
 * ytrain/features/connections.py.
 */

import { EMPTY } from "../rules";
import { type Contraction, lowestCell } from "./connections";

/** This distance means that a connection is impossible, or too long to count. */
export const FAR = 255;

/**
 * This class measures distances on a contraction, which is one colour's graph of the empty cells,
 * with links across that colour's groups. Each call overwrites the last results.
 */
export class Distances {
  /** For each side, the stones needed to join each empty cell to it, that cell included. */
  readonly toSide: readonly Uint8Array[];
  /** For each cell, the stones needed for a win that passes through it. */
  readonly through: Uint8Array;
  private readonly fork: Uint8Array;
  /** For each distance, the set of cells that start at it. It is all zero between searches. */
  private readonly seeds: Int32Array;
  private readonly seen: Int32Array;
  private readonly once: Int32Array;
  private readonly twice: Int32Array;

  constructor(private readonly contraction: Contraction) {
    const { cells, words } = contraction;
    this.toSide = [0, 1, 2].map(() => new Uint8Array(cells));
    this.through = new Uint8Array(cells);
    this.fork = new Uint8Array(cells);
    this.seeds = new Int32Array(FAR * words);
    this.seen = new Int32Array(words);
    this.once = new Int32Array(words);
    this.twice = new Int32Array(words);
  }

  /**
   * Measures the contraction as it stands, and returns the number of stones that a win needs. With
   * `needsTwo` it measures the two-distance: a cell is one step further than its second nearest
   * neighbour, since the opponent would block the nearest.
   */
  measure(stones: Int8Array, needsTwo: boolean): number {
    const { toSide, through, fork, seeds } = this;
    const { cells, words, reach } = this.contraction;
    for (let side = 0; side < 3; side++) {
      for (let cell = 0; cell < cells; cell++) {
        if (stones[cell] !== EMPTY) continue;
        seeds[words + (cell >> 5)] |= ((reach[cell] >> side) & 1) << (cell & 31);
      }
      this.spread(needsTwo, 1, 1, toSide[side]);
    }
    through.fill(FAR);
    let need = FAR;
    // A winning connection consists of three paths, or arms, from a centre cell to the three sides.
    // For a cell on the arm to `side`, `fork` counts the fewest stones that join it to a centre and
    // that centre to the other two sides.
    for (let side = 0; side < 3; side++) {
      const [arm, one, other] = [toSide[side], toSide[(side + 1) % 3], toSide[(side + 2) % 3]];
      let first = FAR;
      let last = 0;
      for (let cell = 0; cell < cells; cell++) {
        const level = one[cell] + other[cell] - 1;
        if (level >= FAR) continue;
        seeds[level * words + (cell >> 5)] |= 1 << (cell & 31);
        first = Math.min(first, level);
        last = Math.max(last, level);
      }
      this.spread(needsTwo, first, last, fork);
      for (let cell = 0; cell < cells; cell++) {
        through[cell] = Math.min(through[cell], fork[cell] + arm[cell] - 1);
        need = Math.min(need, through[cell]);
      }
    }
    return need;
  }

  /**
   * Fills `distance` by a breadth-first search from the seeds at distances `first` to `last`, and
   * clears those seeds.
   */
  private spread(needsTwo: boolean, first: number, last: number, distance: Uint8Array): void {
    const { seeds, seen, once, twice } = this;
    const { words, links, spans } = this.contraction;
    const reached = needsTwo ? twice : once;
    for (let word = 0; word < words; word++) seen[word] = once[word] = twice[word] = 0;
    distance.fill(FAR);
    for (let level = first, any = 0; (any || level <= last) && level < FAR; level++) {
      const at = level * words;
      any = 0;
      for (let word = 0; word < words; word++) {
        any |= seeds[at + word] = (seeds[at + word] | reached[word]) & ~seen[word];
        seen[word] |= seeds[at + word];
      }
      for (let outer = 0; outer < words; outer++) {
        for (let bits = seeds[at + outer]; bits; bits &= bits - 1) {
          const cell = lowestCell(outer, bits);
          distance[cell] = level;
          const row = cell * words;
          for (let word = spans[2 * cell], end = spans[2 * cell + 1]; word < end; word++) {
            twice[word] |= once[word] & links[row + word];
            once[word] |= links[row + word];
          }
        }
        seeds[at + outer] = 0;
      }
    }
  }
}
