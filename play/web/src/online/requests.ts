/**
 * This module shows a notice when the opponent asks for a rematch, offers to abort the game, or
 * answers such a request. It removes the notice once it is out of date.
 */

import { opponent } from "../rules";
import { notify } from "../view/notice";
import { abortStage, rematchStage, type Table } from "./table";

export class RequestNews {
  /**
   * A sentence that reports the outcome of the last request. It is kept until a move is played, a
   * request changes, or the page leaves the game.
   */
  answer = "";
  private before: Table | null = null;
  private dismiss: (() => void) | undefined;

  /**
   * Shows or removes the notice for a new state of the game. `declined` says whether this page has
   * itself just refused a request, or taken one back.
   */
  update(table: Table | null, declined: boolean): void {
    const before = this.before?.joined.game === table?.joined.game ? this.before : null;
    this.before = table;
    if (table && before && stagesOf(table) === stagesOf(before)) return;
    this.dismiss?.();
    this.answer = table && before && !declined ? answerOf(before, table) : "";
    const news = table ? requestOf(table) || this.answer : "";
    this.dismiss = news ? notify(news) : undefined;
  }
}

function stagesOf(table: Table): string {
  return [rematchStage(table), abortStage(table), table.state.moves.length].join();
}

function requestOf(table: Table): string {
  if (rematchStage(table) === "offered") return "Your opponent would like a rematch.";
  return abortStage(table) === "offered" ? "Your opponent offers to abort the game." : "";
}

function answerOf(before: Table, table: Table): string {
  const { joined, state } = table;
  if (joined.colour === null) return "";
  const other = opponent(joined.colour);
  const name = state.names[other] ?? "";
  if (rematchStage(table) === "open" && rematchStage(before) !== "open" && before.state.outcome) {
    if (!state.present[other]) return `${name} has left, so there is no rematch.`;
    return `${name} ${rematchStage(before) === "asked" ? "declined the" : "no longer asks for a"} rematch.`;
  }
  const refused = abortStage(before) === "asked" && abortStage(table) === "open";
  const ourMove = state.moves.length > before.state.moves.length && table.position.toMove === other;
  return refused && !ourMove ? `${name} would rather play on.` : "";
}
