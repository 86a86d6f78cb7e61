/** The messages between the page and Ginny's worker. */

import type { Board } from "../boards/board";
import type { Position } from "../rules";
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
}

export type Order =
  | { readonly type: "load"; readonly url: string; readonly remote: boolean }
  | { readonly type: "search"; readonly job: Job }
  | { readonly type: "abort"; readonly id: number };

export type Report =
  | { readonly type: "progress"; readonly loaded: number; readonly total: number }
  | { readonly type: "ready" }
  | { readonly type: "thought"; readonly id: number; readonly thought: Thought }
  | { readonly type: "failure"; readonly reason: string };
