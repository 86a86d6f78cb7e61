/** This module draws the empty board: its sides, its cells or lines, and its coordinates. */

import { bounds, mean, minus, plus, type Point, ROOT3, times } from "../boards/plane";
import { svg } from "./dom";
import { type Layout, linePath, UNIT } from "./layout";

const Y_SIDES = ["red", "green", "blue"];
const HEX_SIDES = ["black", "white", "black", "white"];

export interface Ground {
  readonly element: SVGGElement;
  readonly viewBox: readonly [x: number, y: number, width: number, height: number];
}

export function drawGround(layout: Layout, coordinates: boolean): Ground {
  const { board, points, outlines, margin, bandWidth } = layout;
  const edge = layout.frame(margin + bandWidth);
  const labels = coordinates && board.shape ? placeLabels(layout) : [];
  const fontSize = 1.05 * bandWidth;
  const element = svg(
    "g",
    { class: "ground" },
    svg("path", { class: "base", d: `${linePath(edge)}Z`, "stroke-width": bandWidth / 7 }),
    ...board.arcs.map((_, side) => drawSide(layout, side)),
    svg(
      "g",
      { class: "labels", "font-size": fontSize },
      ...labels.map(([[x, y], text]) => svg("text", { x, y }, text)),
    ),
  );
  if (outlines) {
    const cells = outlines.map((outline) => `${linePath(outline)}Z`);
    element.append(svg("path", { class: "wood grid", d: cells.join("") }));
  } else {
    const links = board.neighbours.flatMap((row, cell) =>
      row.filter((other) => other > cell).map((other) => linePath([points[cell], points[other]])),
    );
    element.append(
      svg("path", { class: "wood", d: `${linePath(layout.frame(margin))}Z` }),
      svg("path", { class: "grid", d: links.join("") }),
      svg("path", { class: "dots", d: points.map((point) => linePath([point, point])).join("") }),
    );
  }
  const [low, high] = bounds([...edge, ...labels.map(([point]) => point)]);
  const padding: Point = [0.7 * fontSize, 0.7 * fontSize];
  return {
    element,
    viewBox: [...minus(low, padding), ...plus(minus(high, low), times(padding, 2))],
  };
}

/**
 * Draws one side as a patterned band of colour. The coloured shape is really a wedge from the
 * board's centre. The board's wooden surface is drawn over it later, and leaves only the outer band
 * visible.
 */
function drawSide(layout: Layout, side: number): SVGGElement {
  const { board, points, margin, bandWidth } = layout;
  const inner = [points[board.arcs[side].at(-1) ?? 0], mean(points), points[board.arcs[side][0]]];
  const wedge = [...layout.frame(margin + bandWidth, side), ...inner];
  const name = (board.family === "hex" ? HEX_SIDES : Y_SIDES)[side];
  const pattern = svg("path", {
    class: "pattern",
    d: linePath(layout.frame(margin + bandWidth / 2, side)),
  });
  pattern.style.setProperty("--band", `${bandWidth}px`);
  return svg(
    "g",
    { class: `side ${name}` },
    svg("path", { class: "band", d: `${linePath(wedge)}Z` }),
    pattern,
  );
}

/** Returns the coordinate labels: letters by the first row, and numbers by the first column. */
function placeLabels(layout: Layout): [Point, string][] {
  const reach = UNIT / ROOT3 + 1.85 * layout.bandWidth;
  return layout.board.cellNames.flatMap((name, cell) => {
    const [letters, number] = name.split(/(\d+)/);
    const beside = (offset: Point): Point => plus(layout.points[cell], layout.oriented(offset));
    const labels: [Point, string][] = [];
    if (number === "1") labels.push([beside([0, -reach]), letters]);
    if (letters === "a") labels.push([beside([-1.17 * reach, 0]), number]);
    return labels;
  });
}
