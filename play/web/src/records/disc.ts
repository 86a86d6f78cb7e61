/**
 * This module checks that a graph is a Y board: a triangulated disc whose rim is cut into three
 * arcs. ytrain/boards/disc.py explains the method.
 */

import { type Arcs, range } from "../boards/board";
import { ringAround } from "../boards/rings";
import { YtrainError } from "../errors";

type Rows = readonly (readonly number[])[];
type Links = Set<number>[];

/**
 * Returns the cells of each of the three sides in order, starting from the corner that the side
 * shares with the previous side. Throws if the graph is not a Y board.
 */
export function checkedArcs(neighbours: Rows, sides: Rows): Arcs {
  const [count, links] = [neighbours.length, checkedLinks(neighbours)];
  checkCorners(sides);
  checkConnected(links);
  const rim = new Set(sides.flat()).size;
  const [found, wanted] = [neighbours.flat().length / 2, 3 * count - 3 - rim];
  if (found !== wanted) {
    throw new YtrainError(
      `it is not a triangulated disc: ${count} cells with ${rim} on the rim` +
        ` need ${wanted} links, not ${found}`,
    );
  }
  const beyond = (side: number): number => count + (side % 3);
  sides.forEach((cells, side) => {
    links.push(new Set([...cells, beyond(side + 1), beyond(side + 2)]));
    for (const cell of cells) links[cell].add(beyond(side));
  });
  const rings = checkedRings(links, count);
  return range(3).map((side) => {
    const ring = rings[beyond(side)];
    const start = ring.indexOf(beyond(side + 2));
    const rest = [...ring.slice(start + 1), ...ring.slice(0, start)];
    return (rest[0] === beyond(side + 1) ? rest.reverse() : rest).slice(0, -1);
  });
}

function checkedLinks(neighbours: Rows): Links {
  const links = neighbours.map((row) => new Set(row));
  neighbours.forEach((row, cell) => {
    if (links[cell].has(cell)) throw new YtrainError(`cell ${cell} lists itself as a neighbour`);
    if (links[cell].size < row.length)
      throw new YtrainError(`cell ${cell} lists a neighbour twice`);
    const other = row.find((other) => !links[other].has(cell));
    if (other !== undefined) {
      throw new YtrainError(`cell ${cell} lists ${other}, but ${other} does not list ${cell}`);
    }
  });
  return links;
}

function checkCorners(sides: Rows): void {
  const twice = sides.findIndex((side) => new Set(side).size < side.length);
  if (twice >= 0) throw new YtrainError(`side ${twice} lists a cell twice`);
  const corners = ["01", "02", "12"].map((pair) => {
    const [first, second] = Array.from(pair, Number);
    const shared = sides[first].filter((cell) => sides[second].includes(cell));
    if (shared.length === 1) return shared[0];
    throw new YtrainError(
      `sides ${first} and ${second} must share one corner cell, but share ${shared.length}`,
    );
  });
  if (corners[0] === corners[1])
    throw new YtrainError(`cell ${corners[0]} lies on all three sides`);
}

function checkConnected(links: Links): void {
  const reached = new Set([0]);
  for (const cell of reached) for (const other of links[cell]) reached.add(other);
  const apart = links.findIndex((_, cell) => !reached.has(cell));
  if (apart >= 0) throw new YtrainError(`cell ${apart} is not connected to cell 0`);
}

function checkedRings(links: Links, count: number): number[][] {
  const fault = (cell: number): YtrainError =>
    new YtrainError(
      cell >= count
        ? `side ${cell - count} is not one unbroken arc of the rim`
        : `it is not a triangulated disc around cell ${cell}`,
    );
  const rings = links.map((_, cell) => ringAround(links, cell));
  for (const cell of [count, count + 1, count + 2, ...range(count)]) {
    if (rings[cell].length === 0) throw fault(cell);
  }
  const triangles = new Map<string, number>();
  rings.forEach((ring, cell) => {
    ring.forEach((other, index) => {
      const key = [cell, other, ring[(index + 1) % ring.length]].sort((a, b) => a - b).join();
      triangles.set(key, (triangles.get(key) ?? 0) + 1);
    });
  });
  for (const [key, seen] of triangles) if (seen !== 3) throw fault(parseInt(key));
  return rings;
}
