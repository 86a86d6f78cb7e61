/** The seam between a game, local or online, and the page that shows it. */

import type { Board } from "./boards/board";
import type { Clock, TimeControl } from "./game/clock";
import type { Colour, Position } from "./rules";

export interface Outcome {
  readonly winner: Colour;
  /** Null where an opened record names only the winner. */
  readonly by: "connection" | "time" | "resignation" | "forfeit" | null;
}

/** All that the board, the clocks and the status line need. */
export interface Scene {
  readonly position: Position;
  /** Black's and White's; shown as text. */
  readonly names: readonly [string, string];
  /** In an online game, the seat of the person at this screen. */
  readonly you?: Colour;
  /** The page counts a running clock down by itself, but never calls the flag. */
  readonly clock: Clock | null;
  readonly outcome: Outcome | null;
  /** Replaces the usual "Black to move" or "White wins on time". */
  readonly status?: string;
  /** Present while the person at this screen may move. It gets a legal cell or SWAP. */
  readonly onMove?: (move: number) => void;
}

/** What the page lends to online play. */
export interface OnlineHost {
  /** The empty body of the Online tab. */
  readonly panel: HTMLElement;
  /** The board, clock and pie rule now chosen. A Mudcrack board's name carries its seed. */
  terms(): { board: Board; control: TimeControl | null; pie: boolean };
  /** Pauses the local game, turns undo and the aids off, and shows this scene. */
  show(scene: Scene): void;
  /** Returns to the local game. */
  leave(): void;
  /** Makes the scene on show the local game, between two humans. Follow it with `leave`. */
  review(): void;
  /** Downloads the record of the scene on show. */
  saveRecord(): void;
  /** Shows a one-line message for a few seconds. */
  notify(message: string): void;
}
