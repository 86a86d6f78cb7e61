/** This module makes the built-in boards from their names, and limits their sizes. */

import { YtrainError } from "../errors";
import { bent } from "./bent";
import type { Board } from "./board";
import { hexBoard, triangle } from "./grids";
import { mudcrack } from "./mudcrack";

export const SIZES = {
  bent: { counted: "side", least: 3, most: 24 },
  triangle: { counted: "side", least: 2, most: 37 },
  hex: { counted: "side", least: 2, most: 32 },
  mudcrack: { counted: "number of cells", least: 9, most: 1000 },
};
export type BuiltinFamily = keyof typeof SIZES;

const SEEDS = 2 ** 32;
const NAME = /^(bent|triangle|hex|mudcrack):(-?\d{1,30})(?:x(\d{1,30})|:(-?\d{1,30}))?$/;

/** Returns the board with this name. A Mudcrack name without a seed gets a random one. */
export function makeBoard(name: string): Board {
  const match = NAME.exec(name.trim().toLowerCase());
  if (!match || (match[3] && match[1] !== "hex") || (match[4] && match[1] !== "mudcrack")) {
    throw new YtrainError(
      `unknown board '${name.slice(0, 60)}'; boards are written as triangle:9, bent:9, hex:11,` +
        " hex:7x9, mudcrack:120 or mudcrack:120:7",
    );
  }
  const family = match[1] as BuiltinFamily;
  const [size, rows] = [Number(match[2]), Number(match[3] || match[2])];
  const { counted, least, most } = SIZES[family];
  if (Math.min(size, rows) < least || Math.max(size, rows) > most) {
    throw new YtrainError(`no board ${match[0]}: the ${counted} must be from ${least} to ${most}`);
  }
  if (family === "hex") return hexBoard(size, rows);
  if (family !== "mudcrack") return family === "bent" ? bent(size) : triangle(size);
  const seed = Number(match[4] || Math.floor(Math.random() * SEEDS));
  if (seed < 0 || seed >= SEEDS) {
    throw new YtrainError(`no board ${match[0]}: the seed must be from 0 to ${SEEDS - 1}`);
  }
  return mudcrack(size, seed);
}
