/** This module orders each cell's neighbours around it. It mirrors ytrain/boards/rings.py. */

import { type Board, range } from "./board";

/**
 * Returns a cell's neighbours in order around it, or an empty list if they form no ring.
 *
 * Two neighbours may touch without being next to each other in the ring, so following the links is
 * not enough. Such links are chords of the ring, and never cross because the board is planar. As in
 * any polygon with such chords, some neighbour (an "ear") touches just two others, and must lie
 * between them. Ears are taken out until three cells remain, and then put back in reverse order.
 */
export function ringAround(links: readonly Set<number>[], cell: number): number[] {
  const ears = [...links[cell]];
  const touching = new Map(
    ears.map((other) => [other, new Set(ears.filter((third) => links[other].has(third)))]),
  );
  const removed: number[][] = [];
  for (let ear = ears.pop(); ear !== undefined && touching.size > 3; ear = ears.pop()) {
    const ends = touching.get(ear);
    if (ends?.size !== 2) continue;
    const [left, right] = ends;
    touching.delete(ear);
    touching.get(left)?.add(right).delete(ear);
    touching.get(right)?.add(left).delete(ear);
    removed.push([ear, left, right]);
    ears.push(left, right);
  }
  const ring = [...touching.keys()];
  if (ring.length !== 3) return [];
  for (const [ear, left, right] of removed.reverse()) {
    const [one, other] = [ring.indexOf(left), ring.indexOf(right)];
    ring.splice(Math.abs(one - other) === 1 ? Math.max(one, other) : 0, 0, ear);
  }
  return ring.every((other, at) => links[other].has(ring[(at + 1) % ring.length])) ? ring : [];
}

/**
 * Returns the ring of neighbours around each cell. An imaginary cell outside the board, numbered
 * after the last real one, closes the rings of the cells on the rim.
 */
export function closedRings({ neighbours, sides }: Board): number[][] {
  const cells = range(neighbours.length);
  const rim = cells.filter((cell) => sides[0][cell] | sides[1][cell]);
  const links = [...neighbours, rim].map((row) => new Set(row));
  for (const cell of rim) links[cell].add(cells.length);
  return cells.map((cell) => ringAround(links, cell));
}
