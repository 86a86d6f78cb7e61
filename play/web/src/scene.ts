/**
 * These interfaces connect the page to whatever is using its board: a local game, an online game or
 * a lesson.
 */

import type { Board } from "./boards/board";
import type { Clock, TimeControl } from "./game/clock";
import type { Game } from "./game/game";
import type { Outcome } from "./game/outcome";
import type { Line } from "./game/variations";
import type { Aim, Study } from "./learn/coach";
import type { Colour, Position } from "./rules";
import type { Library } from "./storage/library";
import type { Mark } from "./view/marks";

/** A scene holds everything that the board, the clocks and the status line need to show. */
export interface Scene {
  readonly start: Position;
  readonly position: Position;
  /** The game's latest position, which differs from `position` if the player has stepped back. */
  readonly latest?: Position;
  /** Black's and White's names, which are shown as plain text. */
  readonly names: readonly [string, string];
  /** The colour that the person at this screen plays in an online game. */
  readonly you?: Colour;
  /** The game's clock. The scoreboard counts it down, but never declares a loss on time. */
  readonly clock: Clock | null;
  readonly outcome: Outcome | null;
  /** Text to show in place of the usual "Black to move" or "White wins on time". */
  readonly status?: string;
  /** Plays a legal cell or SWAP. It is present only while the person at this screen may move. */
  readonly onMove?: (move: number) => void;
  /**
   * The set-up tool, present only while a position is being set up. `colour` is the colour that a
   * click paints, or null to erase.
   */
  readonly editor?: { readonly colour: Colour | null; readonly paint: (cell: number) => void };
}

/**
 * A lesson is a review, the analysis board or a puzzle. It pauses the tab's game while it is open,
 * and cannot change that game or any other.
 */
export interface Lesson {
  /**
   * Whether the lesson shows a position that cannot be stepped through. If so, the game's controls
   * and the learning aids are off.
   */
  readonly apart: boolean;
  /** The game that the lesson studies, as it stood when the lesson opened. */
  readonly subject?: Game;
  /** The line to step through, if it may differ from the subject. */
  readonly line?: Game;
  /** The subject's variations, if they may differ from those in My games. */
  readonly variations?: readonly Line[];
  /** The kind of search on which the lesson bases what it says. */
  readonly aim: Aim;
  scene(): Scene;
  /** Returns the marks that the lesson draws on the board. */
  marks(): Mark[];
  /** Returns the searches that the lesson and the aids need from Ginny, the most urgent first. */
  studies(): Study[];
  /** Returns the JSON data from which the lesson is opened again after a reload. */
  saved(): object;
}

/** This interface is the part of the page that online play may use. */
export interface OnlineHost {
  /** The empty body of the Online tab. */
  readonly panel: HTMLElement;
  readonly library: Library;
  /**
   * Returns the chosen board, clock and pie rule. If the board is of the randomly generated
   * Mudcrack family, each call generates a new one.
   */
  terms(): { board: Board; control: TimeControl | null; pie: boolean };
  /** Pauses the local game, turns undo and the learning aids off, and shows this scene. */
  show(scene: Scene): void;
  /** Goes back to the local game. */
  leave(): void;
  /** Opens a review of this game. Call it only after `leave`. */
  review(game: Game): void;
  /** Downloads the record of the game that the board shows. */
  saveRecord(): void;
}
