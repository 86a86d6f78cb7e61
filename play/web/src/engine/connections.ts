/**
 * This module works out how one colour's stones connect. Together with distances.ts, it mirrors
 * ytrain/features/connections.py.
 *
 * A set of cells is a bitset, with 32 cells to a word. A graph holds one such set for each cell,
 * indexed as `graph[cell * words + word]`.
 */

import { ALL_SIDES, type Board } from "../boards/board";
import { type Colour, EMPTY } from "../rules";

function wordsFor(cells: number): number {
  return (cells + 31) >> 5;
}

/** Returns the cell of the lowest set bit in `bits`, which is word number `word` of a bitset. */
export function lowestCell(word: number, bits: number): number {
  return (word << 5) | (31 - Math.clz32(bits & -bits));
}

/** A graph says which cells count as joined to each other, and to each colour's sides. */
export interface Graph {
  readonly joined: Int32Array;
  readonly sides: Board["sides"];
}

/** Returns the graph in which each cell is joined to its neighbours on the board. */
export function adjacentGraph({ neighbours, sides }: Board): Graph {
  const words = wordsFor(neighbours.length);
  const joined = new Int32Array(neighbours.length * words);
  neighbours.forEach((row, cell) => {
    for (const other of row) joined[cell * words + (other >> 5)] |= 1 << (other & 31);
  });
  return { joined, sides };
}

/**
 * Fills `bridged` with the links of `adjacent`, plus bridges. A cell has a bridge to any cell or
 * side that two of its empty neighbours both touch: if the opponent takes one, the other still
 * connects.
 */
export function fillBridged(
  { neighbours, sides }: Board,
  stones: Int8Array,
  adjacent: Graph,
  bridged: Graph,
): void {
  const words = wordsFor(stones.length);
  const [from, to, seen] = [adjacent.joined, bridged.joined, new Int32Array(words)];
  to.set(from);
  for (let cell = 0; cell < stones.length; cell++) {
    let once = 0;
    let twice = 0;
    for (let word = 0; word < words; word++) seen[word] = 0;
    for (const other of neighbours[cell]) {
      if (stones[other] !== EMPTY) continue;
      for (let word = 0; word < words; word++) {
        const reached = from[other * words + word];
        to[cell * words + word] |= seen[word] & reached;
        seen[word] |= reached;
      }
      // Pack both colours into one number.
      const reached = sides[0][other] | (sides[1][other] << 4);
      twice |= once & reached;
      once |= reached;
    }
    bridged.sides[0][cell] = sides[0][cell] | (twice & ALL_SIDES);
    bridged.sides[1][cell] = sides[1][cell] | (twice >> 4);
  }
}

/**
 * A contraction is a position as one colour sees it, reduced to a graph of the empty cells. Each of
 * that colour's groups is removed, and all the empty cells around the group are linked to each
 * other, since a path crosses the group for free. The opponent's stones are simply removed.
 */
export class Contraction {
  readonly words: number;
  /** The links between the empty cells, as one bitset for each cell. */
  readonly links: Int32Array;
  /** For each cell, the start and end of the range that holds its links' non-zero words. */
  readonly spans: Uint8Array;
  /** The sides that a stone's group touches, or would touch if an empty cell were played. */
  readonly reach: Uint8Array;
  /** The number of groups that each empty cell touches. */
  readonly touching: Int16Array;
  private readonly empty: Int32Array;
  private readonly unseen: Int32Array;
  private readonly around: Int32Array;
  private readonly queue: Uint16Array;

  constructor(readonly cells: number) {
    this.words = wordsFor(cells);
    this.links = new Int32Array(cells * this.words);
    this.spans = new Uint8Array(2 * cells);
    this.reach = new Uint8Array(cells);
    this.touching = new Int16Array(cells);
    this.empty = new Int32Array(this.words);
    this.unseen = new Int32Array(this.words);
    this.around = new Int32Array(this.words);
    this.queue = new Uint16Array(cells);
  }

  /**
   * Computes the contraction of a position for `colour`. If `groups` is given, its entry for each
   * of that colour's stones is set to the lowest cell of the stone's group.
   */
  fill(graph: Graph, stones: Int8Array, colour: Colour, groups: Int32Array | null): void {
    const { cells, words, links, spans, reach, empty, unseen } = this;
    const [joined, sides] = [graph.joined, graph.sides[colour]];
    empty.fill(0);
    this.touching.fill(0);
    for (let cell = 0; cell < cells; cell++) {
      if (stones[cell] === EMPTY) empty[cell >> 5] |= 1 << (cell & 31);
      if (stones[cell] === colour) unseen[cell >> 5] |= 1 << (cell & 31);
      reach[cell] = stones[cell] === EMPTY ? sides[cell] : 0;
    }
    for (let row = 0; row < links.length; row += words) {
      for (let word = 0; word < words; word++) links[row + word] = joined[row + word] & empty[word];
    }
    for (let word = 0; word < words; word++) {
      while (unseen[word]) this.dissolve(lowestCell(word, unseen[word]), joined, sides, groups);
    }
    for (let cell = 0, row = 0; cell < cells; cell++, row += words) {
      let first = 0;
      let end = stones[cell] === EMPTY ? words : 0;
      while (end > 0 && !links[row + end - 1]) end--;
      while (first < end && !links[row + first]) first++;
      spans[2 * cell] = first;
      spans[2 * cell + 1] = end;
    }
  }

  /**
   * Returns whether a stone on an empty cell could never help this colour. That is so if three
   * things hold: the stone would not win at once, the cells linked to this cell are all linked to
   * each other, and each of them reaches every side that this cell reaches.
   */
  isUseless(cell: number): boolean {
    const { words, links, reach } = this;
    for (let outer = 0; outer < words; outer++) {
      for (let bits = links[cell * words + outer]; bits; bits &= bits - 1) {
        const other = lowestCell(outer, bits);
        if (reach[cell] & ~reach[other]) return false;
        for (let word = 0; word < words; word++) {
          const itself = word === outer ? bits & -bits : 0;
          if (links[cell * words + word] & ~links[other * words + word] & ~itself) return false;
        }
      }
    }
    return reach[cell] !== ALL_SIDES;
  }

  /** Flood-fills the group that contains `first`, and links the empty cells around it. */
  private dissolve(
    first: number,
    joined: Int32Array,
    sides: Uint8Array,
    groups: Int32Array | null,
  ): void {
    const { words, links, reach, touching, empty, unseen, around, queue } = this;
    let size = 1;
    let touched = 0;
    queue[0] = first;
    unseen[first >> 5] ^= 1 << (first & 31);
    around.fill(0);
    for (let head = 0; head < size; head++) {
      const row = queue[head] * words;
      touched |= sides[queue[head]];
      for (let word = 0; word < words; word++) {
        around[word] |= joined[row + word] & empty[word];
        let found = joined[row + word] & unseen[word];
        unseen[word] ^= found;
        for (; found; found &= found - 1) queue[size++] = lowestCell(word, found);
      }
    }
    for (let index = 0; index < size; index++) {
      reach[queue[index]] = touched;
      if (groups) groups[queue[index]] = first;
    }
    for (let outer = 0; outer < words; outer++) {
      for (let bits = around[outer]; bits; bits &= bits - 1) {
        const cell = lowestCell(outer, bits);
        reach[cell] |= touched;
        touching[cell]++;
        for (let word = 0; word < words; word++) links[cell * words + word] |= around[word];
      }
    }
  }
}
