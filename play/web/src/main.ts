/** Starts the play page. */

import "./styles/base.css";
import "./styles/play.css";
import "./styles/panels.css";
import "./styles/print.css";

import { messageOf } from "./errors";
import { PARAMETERS, readGame } from "./game/address";
import type { Game } from "./game/game";
import { GameStore } from "./game/storage";
import { mountActions } from "./panels/actions";
import { mountLearning } from "./panels/learning";
import { mountLoading } from "./panels/loading";
import { mountOnlineTab } from "./panels/online-tab";
import { mountRecords } from "./panels/records";
import { mountScoreboard } from "./panels/scoreboard";
import { mountSettings } from "./panels/settings";
import { mountSharing } from "./panels/sharing";
import { mountSound } from "./panels/sound";
import { mountStage } from "./panels/stage";
import { mountTabs } from "./panels/tabs";
import { Table } from "./table";
import { byId } from "./view/dom";
import { notify } from "./view/notice";

/** The game that the address asks for. Its parameters are then dropped, so a reload keeps the game. */
function takeAddress(): Game | null {
  const address = new URL(location.href);
  const parameters = new URLSearchParams(`${address.search}&${address.hash.slice(1)}`);
  if (!PARAMETERS.some((name) => parameters.has(name))) return null;
  for (const name of PARAMETERS) address.searchParams.delete(name);
  address.hash = "";
  history.replaceState(null, "", address);
  return attempt("The address was not used", () => readGame(parameters));
}

function attempt<Result>(what: string, read: () => Result): Result | null {
  try {
    return read();
  } catch (error) {
    notify(`${what}: ${messageOf(error)}`);
    return null;
  }
}

const store = new GameStore();
const saved = attempt("Nothing was restored", () => store.load());
const table = new Table(
  saved?.game ?? readGame(new URLSearchParams()),
  saved?.switches ?? {},
  store,
);

function followAddress(): void {
  const game = takeAddress();
  if (game) table.replace(game);
}

byId("unstarted", HTMLElement).remove();
followAddress();
mountTabs();
mountStage(table);
mountScoreboard(table);
mountActions(table);
mountSettings(table);
mountLearning(table);
mountSharing(table);
mountRecords(table);
mountSound(table);
mountOnlineTab(table);
mountLoading(table);

addEventListener("hashchange", followAddress);
// Pausing saves the clocks, and time spent away from the page is charged to nobody.
addEventListener("pagehide", () => table.referee.setPaused(true));
addEventListener("pageshow", () => table.referee.setPaused(table.remote !== null));
