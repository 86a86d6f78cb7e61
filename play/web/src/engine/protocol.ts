/**
 * This module defines the messages between the page and the worker that runs Ginny, the computer
 * player. It also defines those between that worker and the extra workers that evaluate positions
 * for it.
 */

import type { Board } from "../boards/board";
import type { Position } from "../rules";
import type { Evaluation } from "./evaluator";
import type { Setting } from "./features";
import type { Thought } from "./player";
import type { Skill } from "./skills";

/** A job is one request from the page to Ginny's worker. */
export interface Job extends Skill {
  readonly id: number;
  /**
   * The name of the search tree to use. Each player has its own, so that neither profits from the
   * other's search. If it is null, the search starts afresh and its tree is not kept.
   */
  readonly seat: string | null;
  readonly position: Omit<Position, "board">;
  /**
   * The board, or null if it is unchanged. A tree is reused only on the same `Board` object, and
   * sending the board again would make a copy.
   */
  readonly board: Board | null;
  /**
   * The time of sending, so that time spent in the queue counts against the limit. It comes from
   * `Date.now()`, the one clock that both threads share.
   */
  readonly sent: number;
  /** First moves to rate, in place of a search. */
  readonly openings?: readonly number[];
}

/** An order is a message from the page to Ginny's worker. */
export type Order =
  | {
      readonly type: "load";
      readonly url: string;
      readonly remote: boolean;
      readonly cores: number;
    }
  | { readonly type: "search"; readonly job: Job }
  | { readonly type: "abort"; readonly id: number };

/** A report is a message from Ginny's worker to the page. */
export type Report =
  | { readonly type: "progress"; readonly loaded: number; readonly total: number }
  | { readonly type: "ready" }
  | { readonly type: "thought"; readonly id: number; readonly thought: Thought }
  | { readonly type: "rates"; readonly id: number; readonly rates: number[] }
  | { readonly type: "failure"; readonly reason: string };

export type HelperOrder =
  | { readonly type: "open"; readonly model: Uint8Array; readonly runtime: Uint8Array }
  | { readonly type: "evaluate"; readonly board: Board | null; readonly settings: Setting[] };

export type HelperReport = { readonly evaluations: Evaluation[] } | { readonly failure: string };
