/** This module defines how a game ended. */

import type { Colour } from "../rules";

export interface Outcome {
  readonly winner: Colour;
  /** How the game was won, or null if an opened record names only the winner. */
  readonly by: "connection" | "time" | "resignation" | "forfeit" | null;
}
