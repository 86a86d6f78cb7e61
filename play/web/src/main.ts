/** This module starts the play page: it restores the saved state and sets up every panel. */

import "./styles/base.css";
import "./styles/play.css";
import "./styles/match.css";
import "./styles/panels.css";
import "./styles/lessons.css";
import "./styles/print.css";

import { mountAnalysis } from "./learn/analysis-card";
import { mountPuzzles } from "./learn/puzzle-card";
import { mountReview } from "./learn/review-card";
import { mountActions } from "./panels/actions";
import { followAddress } from "./panels/address-bar";
import { mountAids } from "./panels/aids";
import { mountDisplay } from "./panels/display";
import { mountKeeping } from "./panels/keeping";
import { mountLoading } from "./panels/loading";
import { mountMatchCards } from "./panels/match-cards";
import { mountMoves } from "./panels/moves";
import { mountMyGames } from "./panels/my-games";
import { mountOffline } from "./panels/offline";
import { mountOnlineTab } from "./panels/online-tab";
import { mountRecords } from "./panels/records";
import { mountScoreboard } from "./panels/scoreboard";
import { mountSettings } from "./panels/settings";
import { mountSharing } from "./panels/sharing";
import { mountSound } from "./panels/sound";
import { mountStage } from "./panels/stage";
import { mountTabs } from "./panels/tabs";
import { startTable } from "./start";
import { isLeftover } from "./storage/journal";
import type { Table } from "./table";
import { byId } from "./view/dom";
import { guardAgainstDoubleClicks } from "./view/double-click-guard";
import { rescueFocus } from "./view/focus";
import { notify } from "./view/notice";

async function start(): Promise<void> {
  const { table, firstVisit } = await startTable(notify);
  const welcoming = firstVisit && !location.search && !location.hash;
  guardAgainstDoubleClicks();
  followAddress(table);
  mountTabs(welcoming);
  const online = mountOnlineTab(table);
  mountStage(table);
  mountScoreboard(table);
  mountMatchCards(table, welcoming);
  mountMoves(table);
  mountActions(table);
  mountSettings(table);
  mountDisplay(table);
  mountAids(table);
  mountReview(table);
  mountAnalysis(table);
  mountPuzzles(table);
  mountMyGames(table, online);
  mountKeeping(table);
  mountSharing(table);
  mountRecords(table, online);
  mountSound(table);
  mountOffline(table);
  table.listen(rescueFocus); // This comes last, so that it sees every control's new state.
  mountLoading(table);
  followBrowser(table);
  byId("unstarted", HTMLElement).remove();
}

function followBrowser(table: Table): void {
  // A tab may be opened or restored in the background, where nobody would see its clock run.
  const reveal = (): void => {
    if (document.hidden) document.addEventListener("visibilitychange", reveal, { once: true });
    else table.reveal();
  };
  reveal();
  addEventListener("hashchange", () => followAddress(table));
  addEventListener("storage", ({ key, newValue }) => {
    if (key && newValue && isLeftover(key)) table.library.recover();
  });
  addEventListener("pagehide", () => table.close());
  // A page that the Back button brings back from memory has missed what other tabs did meanwhile.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) location.reload();
  });
}

void start();
