/** This module draws a position and its marks as SVG. It knows no rules, and takes no input. */

import "../styles/board.css";

import type { Board } from "../boards/board";
import type { Point } from "../boards/plane";
import { type Colour, EMPTY } from "../rules";
import { svg } from "./dom";
import { drawGround, type Ground } from "./ground";
import { Layout, linePath, type Orientation, pointText } from "./layout";
import type { Mark } from "./marks";

const STONE_CLASSES = ["black", "white"];
/**
 * On a board with more cells than this, the last stone also gets a halo, because its ring is too
 * small to notice.
 */
const CROWDED = 250;

/** A picture describes everything that is drawn on the board. */
export interface Picture {
  readonly board: Board;
  readonly orientation?: Orientation;
  /** Whether to write each cell's name on it. */
  readonly named?: boolean;
  readonly stones: Int8Array;
  /** The cell of the last move. */
  readonly last?: number;
  /** The stone that White took under the pie rule, which is marked with a π. */
  readonly pi?: number;
  /** The stone that White may take. */
  readonly offered?: number;
  readonly win?: { readonly group: readonly number[]; readonly paths: readonly number[][] };
  readonly marks?: readonly Mark[];
}

export class BoardView {
  readonly element = svg("svg", { class: "board", role: "none" });
  /**
   * This layer lies over the drawing, and uses the same coordinates. It is the only part of the SVG
   * that is exposed to screen readers.
   */
  readonly overlay = svg("g", { class: "overlay" });
  layout: Layout;
  private ground: Ground;
  private readonly layers = {
    stones: svg("g"),
    chain: svg("g", { class: "chain" }),
    rings: svg("g"),
    marks: svg("g", { class: "marks" }),
    pointer: svg("g"),
    names: svg("g", { class: "names" }),
  };
  private readonly stones = new Map<number, SVGGElement>();

  constructor(
    picture: Picture,
    private readonly coordinates = true,
  ) {
    defineGradients();
    [this.layout, this.ground] = this.drawBoard(picture);
    this.show(picture);
  }

  show(picture: Picture): void {
    const turned =
      JSON.stringify(picture.orientation ?? {}) !== JSON.stringify(this.layout.orientation);
    if (picture.board !== this.layout.board || turned) {
      [this.layout, this.ground] = this.drawBoard(picture);
    }
    this.drawStones(picture);
    this.drawChain(picture.win?.paths ?? []);
    this.drawRings(picture);
    this.drawMarks(picture.marks ?? []);
    this.drawNames(picture);
  }

  /**
   * Previews a move with a faint stone of the colour `ghost`. If `ring` is true, it also draws the
   * keyboard's cursor on the cell.
   */
  point(cell: number | null, ghost: Colour | null, ring: boolean): void {
    const classes = [ghost === null ? "" : `ghost ${STONE_CLASSES[ghost]}`, ring ? "cursor" : ""];
    this.layers.pointer.replaceChildren(
      ...(cell === null ? [] : classes.filter(Boolean).map((name) => this.shape(cell, name))),
    );
  }

  /** Returns the screen pixels per unit of the picture, zoom included. */
  get scale(): number {
    const { width, height } = this.element.getBoundingClientRect();
    return Math.min(width / this.ground.viewBox[2], height / this.ground.viewBox[3]);
  }

  cellAtScreen([clientX, clientY]: Point): number | null {
    const box = this.element.getBoundingClientRect();
    const [x, y, width, height] = this.ground.viewBox;
    return this.layout.cellAt([
      x + width / 2 + (clientX - box.x - box.width / 2) / this.scale,
      y + height / 2 + (clientY - box.y - box.height / 2) / this.scale,
    ]);
  }

  private drawBoard(picture: Picture): [Layout, Ground] {
    const layout = new Layout(picture.board, picture.orientation ?? {});
    const ground = drawGround(layout, this.coordinates);
    this.stones.clear();
    for (const layer of Object.values(this.layers)) layer.replaceChildren();
    this.element.setAttribute("viewBox", ground.viewBox.join(" "));
    const [, , width, height] = ground.viewBox;
    this.element.classList.toggle("wide", width > 1.05 * height);
    this.element.classList.toggle("tall", height > 1.2 * width);
    const parts = [ground.element, ...Object.values(this.layers)];
    this.element.replaceChildren(svg("g", { "aria-hidden": "true" }, ...parts), this.overlay);
    return [layout, ground];
  }

  /** Draws the stones. Existing stones keep their elements, so only new stones are animated. */
  private drawStones({ stones, win }: Picture): void {
    const winners = new Set(win?.group);
    stones.forEach((content, cell) => {
      let stone = this.stones.get(cell);
      if (content === EMPTY) {
        stone?.remove();
        this.stones.delete(cell);
        return;
      }
      if (!stone) {
        const d = this.layout.stonePath(cell);
        stone = this.at(
          cell,
          "",
          svg("path", { class: "shadow", d }),
          svg("path", { class: "body", d }),
        );
        this.stones.set(cell, this.layers.stones.appendChild(stone));
      }
      const part = win ? (winners.has(cell) ? " winning" : " faded") : "";
      stone.setAttribute("class", `stone ${STONE_CLASSES[content]}${part}`);
    });
  }

  private drawChain(paths: readonly number[][]): void {
    const { chain } = this.layers;
    if (chain.dataset.paths === paths.join(";") && chain.hasChildNodes()) return;
    chain.dataset.paths = paths.join(";");
    const lines = paths.map((path) => linePath(path.map((cell) => this.layout.points[cell])));
    chain.replaceChildren(...lines.map((d) => svg("path", { d, pathLength: 1 })));
  }

  private drawMarks(marks: readonly Mark[]): void {
    const drawn = marks.map(({ cell, kind, text, strength = 1 }) => {
      const tint = svg("path", { d: this.layout.stonePath(cell), opacity: strength });
      const lines = text ? text.split("\n") : [];
      const y = (row: number): string => `${row - (lines.length - 1) / 2}em`;
      return this.at(
        cell,
        kind,
        tint,
        ...lines.map((line, row) => svg("text", { y: y(row) }, line)),
      );
    });
    this.layers.marks.replaceChildren(...drawn);
  }

  /** Draws the cells' names. A name moves up if its cell has other text. */
  private drawNames({ board, named, stones, marks = [], pi }: Picture): void {
    const { names } = this.layers;
    if (!named) names.replaceChildren();
    else if (!names.hasChildNodes()) {
      const texts = board.cellNames.map((name, cell) => this.at(cell, "", svg("text", {}, name)));
      names.append(...texts);
    }
    const written = new Set([pi, ...marks.filter(({ text }) => text).map(({ cell }) => cell)]);
    [...names.children].forEach((name, cell) => {
      const place = written.has(cell) ? "raised" : `on-${STONE_CLASSES.at(stones[cell]) ?? "wood"}`;
      if (name.getAttribute("class") !== place) name.setAttribute("class", place);
    });
  }

  private drawRings({ stones, last, pi, offered, named }: Picture): void {
    const marks: SVGGElement[] = [];
    if (pi !== undefined) marks.push(this.at(pi, "pi", svg("text", {}, "π")));
    if (last !== undefined) {
      const ring = svg("circle", { r: (named ? 0.72 : 0.4) * this.layout.radii[last] });
      marks.push(this.at(last, `last on-${STONE_CLASSES[stones[last]]}`, ring));
    }
    const newest = last ?? pi;
    if (newest !== undefined && stones.length > CROWDED) marks.push(this.shape(newest, "halo"));
    if (offered !== undefined) marks.push(this.shape(offered, "offered"));
    this.layers.rings.replaceChildren(...marks);
  }

  private shape(cell: number, name: string): SVGGElement {
    return this.at(cell, name, svg("path", { d: this.layout.stonePath(cell) }));
  }

  private at(cell: number, name: string, ...children: SVGElement[]): SVGGElement {
    const transform = `translate(${pointText(this.layout.points[cell])})`;
    return svg("g", { class: name, "data-cell": cell, transform }, ...children);
  }
}

/** Adds the gradients that shade the stones, once for the page. Their colours are in the CSS. */
function defineGradients(): void {
  if (document.getElementById("gradients")) return;
  const gradients = STONE_CLASSES.map((name) =>
    svg(
      "radialGradient",
      { id: `${name}-stone`, cx: 0.36, cy: 0.3, r: 0.75 },
      svg("stop", { offset: 0 }),
      svg("stop", { offset: 1 }),
    ),
  );
  document.body.append(svg("svg", { id: "gradients", "aria-hidden": "true" }, ...gradients));
}
