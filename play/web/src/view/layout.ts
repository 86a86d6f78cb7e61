/** This module measures a board for drawing: the shapes of its stones, and the frame round it. */

import { bowedRim } from "../boards/bent";
import { type Board, range } from "../boards/board";
import {
  angleOf,
  between,
  bounds,
  cross,
  distance,
  dot,
  edgesOf,
  heading,
  mean,
  minus,
  plus,
  type Point,
  rotated,
  times,
} from "../boards/plane";

/** The usual distance between neighbours, in the picture's units. */
export const UNIT = 100;

const FRAME_STEP = Math.PI / 90;
const HEX_CORNERS = [-150, -60, 30, 120].map((degrees) => (degrees * Math.PI) / 180);

export interface Orientation {
  /** Whether to turn a Hex board so that it is taller than it is wide. */
  readonly upright?: boolean;
  /** Whether to mirror the board left to right, which is done before `turn` is applied. */
  readonly flipped?: boolean;
  /** The clockwise rotation, in degrees. */
  readonly turn?: number;
}

/** A layout holds a board's geometry in the picture's units, for one orientation. */
export class Layout {
  readonly points: Point[];
  readonly outlines: Point[][] | undefined;
  /** For each cell, the radius of the largest circle that overlaps no neighbour's circle. */
  readonly radii: number[];
  /** The distance by which the board's wooden surface reaches beyond the cells. */
  readonly margin: number;
  /** The width of the sides' coloured bands, which lie outside the wood. */
  readonly bandWidth: number;
  private readonly extremes: Point[];
  private readonly cornerAngles: number[];

  constructor(
    readonly board: Board,
    readonly orientation: Orientation,
  ) {
    const gaps = board.neighbours.map((row, cell) =>
      Math.min(...row.map((other) => distance(board.points[cell], board.points[other]))),
    );
    const scale = UNIT / (gaps.toSorted((a, b) => a - b)[gaps.length >> 1] || 1);
    const place = (point: Point): Point => this.oriented(times(point, scale));
    this.points = board.points.map(place);
    this.outlines = board.outlines?.map((outline) => outline.map(place));
    this.radii = gaps.map((gap) => (gap * scale) / 2);
    if (board.family === "bent") this.radii.fill(Math.min(...this.radii));
    this.extremes = this.outerPoints();
    const [low, high] = bounds(this.extremes);
    this.margin = this.outlines ? 0 : 0.66 * UNIT;
    this.bandWidth = 0.08 * UNIT + 0.0135 * Math.max(...minus(high, low));
    this.cornerAngles =
      board.family === "hex"
        ? HEX_CORNERS.map((angle) => angleOf(this.oriented(heading(angle))))
        : this.yCornerAngles();
  }

  /** Returns a vector on the board, turned and mirrored as the picture is. */
  oriented(direction: Point): Point {
    const { upright, flipped, turn = 0 } = this.orientation;
    // Turning a Hex board by 30° makes White's edges vertical, and leaves Black's at the top and
    // bottom.
    const [x, y] = rotated(direction, upright && this.board.family === "hex" ? Math.PI / 6 : 0);
    return rotated([flipped ? -x : x, y], (turn * Math.PI) / 180);
  }

  /**
   * Returns the line that runs at `offset` outside the cells, along one side or all the way round.
   * For each outward direction in turn, it takes the board's farthest point in that direction and
   * moves it out by `offset`, which traces the convex hull with rounded corners.
   */
  frame(offset: number, side?: number): Point[] {
    if (side === undefined) return this.board.arcs.flatMap((_, each) => this.frame(offset, each));
    const angles = this.cornerAngles;
    const [start, end] = [angles[side], angles[(side + 1) % angles.length]];
    // A board file may list its sides either way round.
    const clockwise = cross(heading(angles[0]), heading(angles[1])) > 0;
    const sweep = ((end - start + 4 * Math.PI) % (2 * Math.PI)) - (clockwise ? 0 : 2 * Math.PI);
    const steps = Math.ceil(Math.abs(sweep) / FRAME_STEP) || 1;
    return range(steps + 1).map((step) => {
      const outward = heading(start + (sweep * step) / steps);
      const reach = this.extremes.map((point) => dot(point, outward));
      return plus(this.extremes[reach.indexOf(Math.max(...reach))], times(outward, offset));
    });
  }

  /**
   * Returns the SVG path of a stone, relative to its centre. It is a circle, or a pebble shaped
   * like its cell on a board of irregular cells such as Mudcrack.
   */
  stonePath(cell: number): string {
    if (this.board.shape || !this.outlines) {
      const radius = this.radii[cell] * (this.outlines ? 0.86 : 0.97);
      const arc = `A${radius} ${radius} 0 1 1`;
      return `M${radius} 0${arc} ${-radius} 0${arc} ${radius} 0Z`;
    }
    const shrunk = this.outlines[cell].map((point) => times(minus(point, this.points[cell]), 0.9));
    const edges = edgesOf(shrunk);
    const corners = edges.map(([start, corner], index) => {
      const end = edges[(index + 1) % edges.length][1];
      const [before, after] = [between(corner, start, 0.36), between(corner, end, 0.36)];
      return `${pointText(before)}Q${pointText(corner)} ${pointText(after)}`;
    });
    return `M${corners.join("L")}Z`;
  }

  /** Returns the cell at a point of the picture, or null unless it is on or very near the board. */
  cellAt(at: Point): number | null {
    const inside = this.outlines?.findIndex((outline) => contains(outline, at)) ?? -1;
    if (inside >= 0) return inside;
    const distances = this.points.map((point) => distance(point, at));
    const nearest = Math.min(...distances);
    return nearest < (this.outlines ? 0.7 : 0.85) * UNIT ? distances.indexOf(nearest) : null;
  }

  /**
   * Returns the points whose convex hull gives the frame its shape. On a bent board (a triangle
   * with curved sides), they are sampled from the rim's curve so that the frame is smooth.
   */
  private outerPoints(): Point[] {
    const { family, arcs } = this.board;
    if (family !== "bent")
      return arcs.flat().flatMap((cell) => this.outlines?.[cell] ?? [this.points[cell]]);
    const [left, right] = arcs.map((arc) => this.points[arc[0]]);
    return bowedRim(40).map((point) =>
      plus(left, this.oriented(times(point, distance(left, right)))),
    );
  }

  private yCornerAngles(): number[] {
    const cells = this.board.arcs.map((arc) => arc[0]);
    const centre = mean(cells.map((cell) => this.points[cell]));
    return cells.map((cell) => angleOf(minus(this.points[cell], centre)));
  }
}

export function linePath(points: readonly Point[]): string {
  return `M${points.map(pointText).join("L")}`;
}

export function pointText([x, y]: Point): string {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

/**
 * Returns whether a polygon contains a point, which it does if a ray to the right of the point
 * crosses it an odd number of times.
 */
function contains(polygon: Point[], [x, y]: Point): boolean {
  const crossed = edgesOf(polygon).filter(
    ([a, b]) => a[1] > y !== b[1] > y && between(a, b, (y - a[1]) / (b[1] - a[1]))[0] > x,
  );
  return crossed.length % 2 === 1;
}
