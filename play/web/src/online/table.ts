/**
 * This module describes the online game that this page has joined, and makes its scene, which holds
 * what the board, the clocks and the status line show.
 */

import { type Clock, now } from "../game/clock";
import { added, after } from "../game/game";
import { BLACK, type Position, startPosition, WHITE } from "../rules";
import type { Scene } from "../scene";
import { describedBoard, type Joined, type State } from "./protocol";

/**
 * This is the page's copy of an online game. It is unrelated to the `Table` class in ../table.ts.
 */
export interface Table {
  readonly joined: Joined;
  readonly state: State;
  readonly start: Position;
  readonly position: Position;
  /** The time at which the state's clock starts to run, as a reading of `now()`. */
  readonly since: number;
  /** This player's latest move, which is shown although the server has yet to confirm it. */
  readonly sent: number | null;
  /** The time at which the connection was lost, as a reading of `now()`. */
  readonly lost: number | null;
}

/** Returns the game in the server's latest state. Only the moves since `before` are replayed. */
export function tableAt(joined: Joined, state: State, before: Table | null): Table {
  const same = before?.joined.game === joined.game ? before : null;
  // A power cut can make the server lose its last moves, so `before` is reused only if the server
  // still has all its moves.
  const known = same?.position.moves.every((move, ply) => move === state.moves[ply]) ? same : null;
  const start = same?.start ?? startPosition(describedBoard(joined.board), joined.pie);
  const from = known?.position ?? start;
  const position = state.moves.slice(from.moves.length).reduce(after, from);
  const sent = known && position === from && !state.outcome ? known.sent : null;
  return { joined, state, start, position, since: now() + state.held, sent, lost: null };
}

/** Returns whether the game is still waiting for its second player. */
export function isWaiting({ state }: Table): boolean {
  return state.names.includes(null);
}

/** Returns whether this page holds a seat in a game that is under way. */
export function isPlaying(table: Table): boolean {
  return table.joined.colour !== null && !isWaiting(table) && !table.state.outcome;
}

/**
 * Returns the state of an offer to abort: "open" if nobody has made one, "asked" if this player
 * has, "offered" if the opponent has, and null if this page cannot make one.
 */
export function abortStage(table: Table): "open" | "asked" | "offered" | null {
  const { joined, state } = table;
  if (joined.colour === null || isWaiting(table) || state.outcome) return null;
  if (state.abort === null) return "open";
  return state.abort === joined.colour ? "asked" : "offered";
}

/** Returns the state of a request for a rematch, with the same meanings as in `abortStage`. */
export function rematchStage({ joined, state }: Table): "open" | "asked" | "offered" | null {
  if (joined.colour === null || !state.outcome || state.sequel) return null;
  if (state.rematch === null) return "open";
  return state.rematch === joined.colour ? "asked" : "offered";
}

/** Returns the scene that shows an online game. `onMove` is null while there is no connection. */
export function sceneOf(table: Table, onMove: ((move: number) => void) | null): Scene {
  const { joined, state, start, position, sent } = table;
  const live = !isWaiting(table) && !state.outcome;
  const ourTurn = live && sent === null && position.toMove === joined.colour;
  return {
    start,
    position: sent === null ? position : after(position, sent),
    names: [state.names[BLACK] ?? "…", state.names[WHITE] ?? "…"],
    you: joined.colour ?? undefined,
    clock: clockOf(table),
    outcome: state.outcome?.by === "abort" ? null : state.outcome,
    status: statusOf(table, onMove !== null),
    onMove: ourTurn && onMove ? onMove : undefined,
  };
}

/**
 * Returns the clock to show. While the connection is lost, the clock stands still and is marked as
 * unsure. The server may be down, and in that case its clocks have stopped too.
 */
function clockOf({ state: { clock }, since, lost }: Table): Clock | null {
  if (!clock || clock.running === null) return clock && { ...clock, since };
  if (lost === null) return { ...clock, since, running: now() < since ? null : clock.running };
  const left = added(clock.left, clock.running, Math.min(0, since - lost));
  return { left, since, running: null, unsure: true };
}

function statusOf(table: Table, connected: boolean): string | undefined {
  if (table.state.outcome?.by === "abort") return "The game was aborted";
  if (table.state.outcome) return undefined;
  if (!connected && table.sent !== null) return "Reconnecting, to send your move again…";
  if (!connected) return "Connection lost. Reconnecting…";
  if (!isWaiting(table)) return undefined;
  return table.joined.listed ? "Waiting for an opponent" : "Waiting for your friend";
}
