/** The messages between the page and Ginny's worker, and between that and its helpers. */

import type { Board } from "../boards/board";
import type { Position } from "../rules";
import type { Evaluation } from "./evaluator";
import type { Setting } from "./features";
import type { Thought } from "./player";
import type { Skill } from "./skills";

export interface Job extends Skill {
  readonly id: number;
  /** Each seat has a tree of its own, so that no player profits from another's search. */
  readonly seat: string;
  readonly position: Omit<Position, "board">;
  /** Sent only when it changes, since a tree is reused only on the very same board. */
  readonly board: Board | null;
  /** `Date.now()`, the one clock that both threads share: time spent queueing counts. */
  readonly sent: number;
  /** First moves to rate, in place of a search. */
  readonly openings?: readonly number[];
}

export type Order =
  | {
      readonly type: "load";
      readonly url: string;
      readonly remote: boolean;
      readonly cores: number;
    }
  | { readonly type: "search"; readonly job: Job }
  | { readonly type: "abort"; readonly id: number };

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
