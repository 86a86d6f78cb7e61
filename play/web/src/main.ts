/** This module starts the play page: it restores the saved state and sets up every panel. */

import "./styles/base.css";
import "./styles/play.css";
import "./styles/panels.css";
import "./styles/lessons.css";
import "./styles/print.css";

import { makeBoard } from "./boards";
import { messageOf } from "./errors";
import { isShared, PARAMETERS, parametersOf, readGame, SEAT_PARAMETERS } from "./game/address";
import { termsOf } from "./game/terms";
import { treeOf } from "./game/variations";
import { mountAnalysis } from "./learn/analysis-card";
import { mountPuzzles } from "./learn/puzzle-card";
import { mountReview } from "./learn/review-card";
import { mountActions } from "./panels/actions";
import { mountAids } from "./panels/aids";
import { mountDisplay } from "./panels/display";
import { mountLoading } from "./panels/loading";
import { mountMyGames } from "./panels/my-games";
import { mountOnlineTab } from "./panels/online-tab";
import { mountRecords } from "./panels/records";
import { mountScoreboard } from "./panels/scoreboard";
import { mountSettings } from "./panels/settings";
import { mountSharing } from "./panels/sharing";
import { mountSound } from "./panels/sound";
import { mountStage } from "./panels/stage";
import { mountTabs } from "./panels/tabs";
import { Library } from "./storage/library";
import { DEFAULT_PREFERENCES, type TableState, TableStore } from "./storage/table-store";
import { Table } from "./table";
import { byId } from "./view/dom";
import { notify } from "./view/notice";
import { guardAgainstDoubleClicks } from "./view/double-click-guard";

/** Returns the result of `step`. If that throws, shows `what` with the error and returns null. */
function attempt<Result>(what: string, step: () => Result): Result | null {
  try {
    return step();
  } catch (error) {
    notify(`${what}: ${messageOf(error)}`);
    return null;
  }
}

function firstVisit(): TableState {
  const game = readGame(new URLSearchParams());
  return { tree: treeOf("local", game), terms: termsOf(game), preferences: DEFAULT_PREFERENCES };
}

/**
 * Starts the game that the URL asks for, if any. The parameters are then removed from the URL, so
 * that a reload does not start the game again.
 */
function followAddress(): void {
  const address = new URL(location.href);
  const parameters = parametersOf(address);
  const names = ["new", ...PARAMETERS];
  if (!names.some((name) => parameters.has(name))) return;
  for (const name of names) address.searchParams.delete(name);
  address.hash = "";
  history.replaceState(null, "", address);
  attempt("The address was not used", () => startFrom(parameters));
}

function startFrom(parameters: URLSearchParams): void {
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
  table.open(treeOf(seats ? "local" : "opened", game));
}

const library = new Library(() =>
  notify("This browser’s storage is full or off, so this game is not kept. Save its record."),
);
const store = new TableStore(library);
const saved = attempt("Nothing was restored", () => store.load());
const table = new Table(saved ?? firstVisit(), library, store);

byId("unstarted", HTMLElement).remove();
guardAgainstDoubleClicks();
followAddress();
mountTabs();
const online = mountOnlineTab(table);
mountStage(table);
mountScoreboard(table);
mountActions(table);
mountSettings(table);
mountDisplay(table);
mountAids(table);
mountReview(table);
mountAnalysis(table);
mountPuzzles(table);
mountMyGames(table, online);
mountSharing(table);
mountRecords(table, online);
mountSound(table);
mountLoading(table);

addEventListener("hashchange", followAddress);
addEventListener("pagehide", () => table.setAway(true)); // This also saves the clocks.
addEventListener("pageshow", () => table.setAway(false));
