/** The seam between the page and what takes its board: a local game, an online one, or a lesson. */

import type { Board } from "./boards/board";
import type { Clock, TimeControl } from "./game/clock";
import type { Outcome } from "./game/outcome";
import type { GameTree } from "./game/variations";
import type { Study } from "./learn/coach";
import type { Colour, Position } from "./rules";
import type { Library } from "./storage/library";
import type { Mark } from "./view/marks";

/** All that the board, the clocks and the status line need. */
export interface Scene {
  readonly start: Position;
  readonly position: Position;
  /** Where the game stands now, if the player has stepped back from it. */
  readonly latest?: Position;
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
  /** Present while a position is being set up. `colour` is the brush's, or null to erase. */
  readonly editor?: { readonly colour: Colour | null; readonly paint: (cell: number) => void };
}

/** A review, the analysis board or a puzzle. While one is open, the local game stands still. */
export interface Lesson {
  /** Whether its board is not the game's, so that the game's controls and the aids are off. */
  readonly apart: boolean;
  scene(): Scene;
  marks(): Mark[];
  /** What it needs Ginny to look at, the most pressing first. */
  studies(): Study[];
  /** The game to go on with, if the lesson has wandered from it. */
  close?(): GameTree;
}

/** What the page lends to online play. */
export interface OnlineHost {
  /** The empty body of the Online tab. */
  readonly panel: HTMLElement;
  readonly library: Library;
  /** The board, clock and pie rule now chosen. A Mudcrack board is fresh at every call. */
  terms(): { board: Board; control: TimeControl | null; pie: boolean };
  /** Pauses the local game, turns undo and the aids off, and shows this scene. */
  show(scene: Scene): void;
  /** Returns to the local game. */
  leave(): void;
  /** Opens a review of this game. Call it once the scene has been left. */
  review(tree: GameTree): void;
  /** Downloads the record of the scene on show. */
  saveRecord(): void;
}
