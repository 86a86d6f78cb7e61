/** This module says what to draw for a position: its stones, last move and winning chain. */

import { swapped } from "../boards/board";
import { type Colour, type Position, SWAP, winningGroup } from "../rules";
import type { Picture } from "./board-view";

export function pictureOf(position: Position): Picture {
  const { board, stones, moves, winner } = position;
  const last = moves.at(-1);
  return {
    board,
    stones,
    last: last !== undefined && last >= 0 ? last : undefined,
    pi: moves[1] === SWAP && winner === null ? (swapped(board, moves[0]) ?? undefined) : undefined,
    win: winner === null ? undefined : winOf(position, winner),
  };
}

/**
 * Returns the winning group, and three paths within it that lead from one stone to the three sides.
 * The stone is chosen to minimise the total length of the paths.
 */
function winOf(position: Position, winner: Colour): Picture["win"] {
  const { neighbours, sides } = position.board;
  const group = winningGroup(position, winner);
  const members = new Set(group);
  const routes = [1, 2, 4].map((bit) => {
    const onSide = group.filter((cell) => sides[winner][cell] & bit);
    const route = new Map(onSide.map((cell) => [cell, [cell]]));
    for (const [cell, path] of route) {
      for (const next of neighbours[cell]) {
        if (members.has(next) && !route.has(next)) route.set(next, [next, ...path]);
      }
    }
    return route;
  });
  const forks = group.map((cell) => routes.map((route) => route.get(cell) ?? []));
  const paths = forks.reduce((a, b) => (b.flat().length < a.flat().length ? b : a));
  return { group, paths };
}
