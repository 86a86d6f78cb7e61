/** The online game that this page is at, and the scene that shows it. */

import { now } from "../game/clock";
import { BLACK, play, type Position, startPosition, WHITE } from "../rules";
import type { Scene } from "../scene";
import { describedBoard, type Joined, type State } from "./protocol";

export interface Table {
  readonly joined: Joined;
  readonly state: State;
  readonly position: Position;
  /** When the state's clock starts to run, as a reading of `now()`. */
  readonly since: number;
  /** A move of ours that is shown at once, though the server has yet to confirm it. */
  readonly sent: number | null;
}

/** The table as the server now has it. Only the moves that are new since `before` are played. */
export function tableAt(joined: Joined, state: State, before: Table | null): Table {
  const same = before?.joined.game === joined.game ? before : null;
  // After a power cut, a server can know fewer moves than it once sent.
  const known = same?.position.moves.every((move, ply) => move === state.moves[ply]) ? same : null;
  const start = known?.position ?? startPosition(describedBoard(joined.board), joined.pie);
  const position = state.moves.slice(start.moves.length).reduce(play, start);
  const sent = known && position === start && !state.outcome ? known.sent : null;
  return { joined, state, position, since: now() + state.held, sent };
}

export function isWaiting({ state }: Table): boolean {
  return state.names.includes(null);
}

export function abortStage(table: Table): "open" | "asked" | "offered" | null {
  const { joined, state } = table;
  if (joined.colour === null || isWaiting(table) || state.outcome) return null;
  if (state.abort === null) return "open";
  return state.abort === joined.colour ? "asked" : "offered";
}

export function rematchStage({ joined, state }: Table): "open" | "asked" | "offered" | null {
  if (joined.colour === null || !state.outcome || state.sequel) return null;
  if (state.rematch === null) return "open";
  return state.rematch === joined.colour ? "asked" : "offered";
}

/** `onMove` is null while there is no connection. */
export function sceneOf(table: Table, onMove: ((move: number) => void) | null): Scene {
  const { joined, state, position, since, sent } = table;
  const live = !isWaiting(table) && !state.outcome;
  const ourTurn = live && sent === null && position.toMove === joined.colour;
  return {
    position: sent === null ? position : play(position, sent),
    names: [state.names[BLACK] ?? "…", state.names[WHITE] ?? "…"],
    you: joined.colour ?? undefined,
    clock: state.clock && { ...state.clock, since, ...(now() < since && { running: null }) },
    outcome: state.outcome?.by === "abort" ? null : state.outcome,
    status: statusOf(table, onMove !== null),
    onMove: ourTurn && onMove ? onMove : undefined,
  };
}

function statusOf(table: Table, connected: boolean): string | undefined {
  if (table.state.outcome?.by === "abort") return "The game was aborted";
  if (table.state.outcome) return undefined;
  if (!connected) return "Connection lost. Reconnecting…";
  if (!isWaiting(table)) return undefined;
  return table.joined.listed ? "Waiting for an opponent" : "Waiting for your friend";
}
