/** How a game ended. */

import type { Colour } from "../rules";

export interface Outcome {
  readonly winner: Colour;
  /** Null where an opened record names only the winner. */
  readonly by: "connection" | "time" | "resignation" | "forfeit" | null;
}
