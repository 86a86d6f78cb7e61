/** This module starts the game that the page's address asks for. */

import { makeBoard } from "../boards";
import { messageOf } from "../errors";
import { isShared, PARAMETERS, parametersOf, readGame, SEAT_PARAMETERS } from "../game/address";
import { termsOf } from "../game/terms";
import type { Table } from "../table";
import { notify } from "../view/notice";

/**
 * Starts the game that the URL asks for, if any. The parameters are then removed from the URL, so
 * that a reload does not start the game again.
 */
export function followAddress(table: Table): void {
  const address = new URL(location.href);
  const parameters = parametersOf(address);
  const names = ["new", ...PARAMETERS];
  if (!names.some((name) => parameters.has(name))) return;
  for (const name of names) address.searchParams.delete(name);
  address.hash = "";
  history.replaceState(null, "", address);
  try {
    startFrom(table, parameters);
  } catch (error) {
    notify(`The address was not used: ${messageOf(error)}`);
  }
}

function startFrom(table: Table, parameters: URLSearchParams): void {
  const board = parameters.get("new");
  if (board !== null) {
    table.newGame({ board: makeBoard(board) });
    return;
  }
  const game = readGame(parameters);
  const terms = termsOf(game);
  // A link that holds only a position must not change the next game's players or clock.
  const seats = !isShared(parameters) || SEAT_PARAMETERS.some((name) => parameters.has(name));
  if (seats) table.terms = terms;
  else if (parameters.has("board")) table.terms = { ...table.terms, board: terms.board };
  table.open({ ...game, origin: seats ? "local" : "opened" });
}
