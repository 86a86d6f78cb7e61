/**
 * This module computes the network's input features for a position. It mirrors ytrain/features/,
 * and docs/export.md defines every column.
 */

import { ALL_SIDES, type Board } from "../boards/board";
import { COLOURS, EMPTY, opponent, type Position } from "../rules";
import { adjacentGraph, Contraction, fillBridged, type Graph } from "./connections";
import { Distances, FAR } from "./distances";

export const FEATURE_VERSION = 1;

/**
 * These are the optional feature sets in column order, with their widths. They follow the base
 * columns, which hold the stones and the sides.
 */
export const FEATURE_SETS = {
  groups: 9,
  distance: 11,
  two_distance: 11,
  bridges: 19,
  templates: 11,
};
export type FeatureSet = keyof typeof FEATURE_SETS;
const BASE_COLUMNS = 9;
/**
 * The index of the column that holds 1 for each cell on one of the mover's shortest winning
 * connections. The index is right only when "distance" is the only feature set.
 */
export const ON_SHORTEST_WIN = BASE_COLUMNS + 3;

/**
 * These bits describe an empty cell. WINS means that the mover wins at once by playing there,
 * THREAT that the opponent would, and DEAD that the cell can never matter.
 */
export const [WINS, THREAT, DEAD] = [1, 2, 4];

const CLOSENESS = Float32Array.from({ length: FAR + 1 }, (_, far) =>
  far < FAR ? 2 / (far + 1) : 0,
);

/** A setting is the part of a position that the network needs: the stones and the mover. */
export type Setting = Pick<Position, "stones" | "toMove">;

/** This class computes features on one board. Each call overwrites the last results. */
export class Features {
  readonly width: number;
  /** The features, as one row of `width` columns for each cell. */
  readonly columns: Float32Array;
  /** For each stone, the lowest cell of its group, and for each empty cell, the cell itself. */
  readonly groups: Int32Array;
  /** Each cell's WINS, THREAT and DEAD bits. */
  readonly tactics: Uint8Array;
  private readonly offsets: Partial<Record<FeatureSet, number>> = {};
  private readonly adjacent: Graph;
  private readonly bridged: Graph;
  private readonly contraction: Contraction;
  private readonly distances: Distances;

  constructor(
    private readonly board: Board,
    sets: readonly FeatureSet[],
  ) {
    const cells = board.neighbours.length;
    this.width = BASE_COLUMNS;
    for (const name of Object.keys(FEATURE_SETS) as FeatureSet[]) {
      if (!sets.includes(name)) continue;
      this.offsets[name] = this.width;
      this.width += FEATURE_SETS[name];
    }
    this.columns = new Float32Array(cells * this.width);
    this.groups = new Int32Array(cells);
    this.tactics = new Uint8Array(cells);
    this.adjacent = adjacentGraph(board);
    this.bridged = {
      joined: this.adjacent.joined.slice(),
      sides: [new Uint8Array(cells), new Uint8Array(cells)],
    };
    this.contraction = new Contraction(cells);
    this.distances = new Distances(this.contraction);
  }

  compute(setting: Setting): void {
    const { columns, width, tactics } = this;
    const { groups, distance, two_distance, bridges, templates } = this.offsets;
    tactics.fill(0);
    for (let cell = 0; cell < tactics.length; cell++) this.groups[cell] = cell;
    this.writeStones(setting);
    this.describe(this.adjacent, setting, groups, [distance, two_distance]);
    if (groups !== undefined) {
      for (let cell = 0; cell < tactics.length; cell++) {
        columns[cell * width + groups + 8] = tactics[cell] & DEAD ? 1 : 0;
      }
    }
    if (bridges !== undefined || templates !== undefined) {
      fillBridged(this.board, setting.stones, this.adjacent, this.bridged);
      this.describe(this.bridged, setting, bridges, [bridges && bridges + 8, templates]);
    }
  }

  /**
   * Writes both players' features on one graph. The columns that say which sides each cell reaches
   * start at `reachAt`, and `measuresAt` holds the first columns of the distances and of the
   * two-distances. Features whose column is undefined are skipped.
   */
  private describe(
    graph: Graph,
    { stones, toMove }: Setting,
    reachAt: number | undefined,
    measuresAt: readonly (number | undefined)[],
  ): void {
    const plain = graph === this.adjacent;
    const leads = [0, 0];
    for (const player of COLOURS) {
      const colour = player ? opponent(toMove) : toMove;
      this.contraction.fill(graph, stones, colour, plain ? this.groups : null);
      if (reachAt !== undefined) this.writeReach(reachAt + 4 * player);
      if (plain) this.markTactics(stones, player ? THREAT : WINS);
      measuresAt.forEach((at, two) => {
        if (at === undefined) return;
        const need = this.distances.measure(stones, two === 1);
        this.writeDistances(need, at + 5 * player);
        leads[two] += player ? need : -need;
        if (player) this.fillColumn(at + 10, leads[two] / (Math.abs(leads[two]) + 2));
      });
    }
  }

  private writeStones({ stones, toMove }: Setting): void {
    const { columns, width } = this;
    for (const player of COLOURS) {
      const colour = player ? opponent(toMove) : toMove;
      this.writeSides(this.board.sides[colour], 2 + 4 * player);
      for (let cell = 0; cell < stones.length; cell++) {
        columns[cell * width] = stones[cell] === EMPTY ? 1 : 0;
        columns[cell * width + 1 + 4 * player] = stones[cell] === colour ? 1 : 0;
      }
    }
  }

  private writeSides(sides: Uint8Array, first: number): void {
    const { columns, width } = this;
    for (let cell = 0, at = first; cell < sides.length; cell++, at += width) {
      for (let side = 0; side < 3; side++) columns[at + side] = (sides[cell] >> side) & 1;
    }
  }

  private writeReach(first: number): void {
    const { columns, width } = this;
    const { reach, touching } = this.contraction;
    this.writeSides(reach, first);
    for (let cell = 0; cell < reach.length; cell++) {
      columns[cell * width + first + 3] = touching[cell] >= 2 ? 1 : 0;
    }
  }

  private markTactics(stones: Int8Array, winning: number): void {
    const { contraction, tactics } = this;
    for (let cell = 0; cell < stones.length; cell++) {
      if (stones[cell] !== EMPTY) continue;
      if (contraction.reach[cell] === ALL_SIDES) tactics[cell] |= winning;
      // There are no draws, so one player wins exactly when the other fails to connect. A cell that
      // cannot help one player to connect therefore cannot affect who wins.
      if (contraction.isUseless(cell)) tactics[cell] |= DEAD;
    }
  }

  private writeDistances(need: number, first: number): void {
    const { columns, width } = this;
    const { toSide, through } = this.distances;
    for (let cell = 0, at = first; cell < through.length; cell++, at += width) {
      for (let side = 0; side < 3; side++) columns[at + side] = CLOSENESS[toSide[side][cell]];
      columns[at + 3] = through[cell] < FAR ? CLOSENESS[through[cell] - need + 1] : 0;
      columns[at + 4] = CLOSENESS[need];
    }
  }

  private fillColumn(column: number, value: number): void {
    for (let at = column; at < this.columns.length; at += this.width) this.columns[at] = value;
  }
}
