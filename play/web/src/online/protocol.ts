/** This module defines the messages between page and server. docs/online.md describes them. */

import type { Board } from "../boards/board";
import { makeBoard } from "../boards/index";
import type { TimeControl } from "../game/clock";
import { boardText, parseBoard } from "../records/board-file";
import type { Colour } from "../rules";
import type { Outcome } from "../game/outcome";

export const PROTOCOL = 1;

export type ColourChoice = "random" | "black" | "white";

export interface Terms {
  /** A built-in board's name, or a board file's contents. */
  readonly board: string | object;
  readonly control: TimeControl | null;
  readonly pie: boolean;
  readonly colour: ColourChoice;
  readonly listed: boolean;
}

export type Signal = "lobby" | "withdraw" | "resign" | "abort" | "rematch" | "decline" | "ping";

export type Request =
  | ({ type: "create"; token: string; name: string } & Terms)
  | { type: "join"; token: string; name?: string; game: string }
  | { type: "look"; token: string; game: string }
  | { type: "move"; ply: number; move: number }
  | { type: Signal };

export interface Offer {
  readonly game: string;
  readonly name: string;
  /** A built-in board's name, or "file". */
  readonly board: string;
  readonly cells: number;
  readonly control: TimeControl | null;
  readonly pie: boolean;
  /** The colour of the free seat. */
  readonly colour: Colour;
}

export interface Joined extends Omit<Terms, "colour"> {
  readonly game: string;
  /** The colour that this page plays, or null for a spectator. */
  readonly colour: Colour | null;
}

export interface State {
  readonly game: string;
  /** Black's and White's names, with null for a free seat. */
  readonly names: readonly [string | null, string | null];
  readonly present: readonly [boolean, boolean];
  readonly watchers: number;
  readonly moves: readonly number[];
  readonly clock: { left: [number, number]; running: Colour | null } | null;
  /** The seconds for which the clock will stay paused, after a restart of the server. */
  readonly held: number;
  readonly outcome: Outcome | { readonly winner: null; readonly by: "abort" } | null;
  /** The player who has offered to abort the game, if any. */
  readonly abort: Colour | null;
  /** The player who has asked for a rematch, if any. */
  readonly rematch: Colour | null;
  /** The id of the rematch, once both players have agreed to it. */
  readonly sequel: string | null;
}

/** This is the answer to `look`. `found` is null if the server has no such game. */
export interface Seen {
  readonly game: string;
  readonly found: { readonly joined: Joined; readonly state: State } | null;
}

export type Reply =
  | { type: "hello"; protocol: number; url: string | null }
  | { type: "offers"; offers: Offer[] }
  | ({ type: "joined" } & Joined)
  | ({ type: "state" } & State)
  | ({ type: "seen" } & Seen)
  | { type: "closed"; message: string }
  | { type: "refused"; code: string; message: string }
  | { type: "pong" };

/** Returns a board in the form that messages use: its name, or its board file's contents. */
export function describeBoard(board: Board): Terms["board"] {
  return board.family === "file" ? (JSON.parse(boardText(board)) as object) : board.name;
}

/** Returns the board that `describeBoard` described. */
export function describedBoard(board: Terms["board"]): Board {
  return typeof board === "string" ? makeBoard(board) : parseBoard(JSON.stringify(board));
}
