/** This module loads online play when the user first opens its tab, and lets it use the board. */

import { messageOf } from "../errors";
import { freshBoard } from "../game/terms";
import { Review } from "../learn/review";
import type { Online } from "../online";
import type { OnlineHost } from "../scene";
import type { Table } from "../table";
import { button, byId } from "../view/dom";
import { notify } from "../view/notice";
import { saveRecord } from "./saving";

export interface OnlineTab {
  /** Goes to an online game, as the holder of `token` if one is given. */
  join(game: string, token?: string): void;
  /** Asks the server what has happened in this browser's unfinished online games. */
  catchUp(): void;
  /** Leaves any online game, and then runs `step`. It asks first if a timed game is under way. */
  leaveFor(step: () => void): void;
}

export function mountOnlineTab(table: Table): OnlineTab {
  const host: OnlineHost = {
    panel: byId("online-panel", HTMLElement),
    library: table.library,
    terms: () => {
      const { pie, control } = table.terms;
      return { board: freshBoard(table.terms), pie, control };
    },
    show: (scene) => table.setRemote(scene),
    leave: () => table.setRemote(null),
    review: (game) => table.setLesson(new Review(table, game)),
    saveRecord: () => saveRecord(table),
  };
  let loading: Promise<Online | null> | null = null;
  const load = (): Promise<Online | null> =>
    (loading ??= import("../online").then(
      ({ mountOnline }) => mountOnline(host),
      (error: unknown) => {
        notify(`Online play could not be loaded: ${messageOf(error)}`);
        return (loading = null);
      },
    ));
  const tab = button("online-tab", () => void load());
  if (new URLSearchParams(location.search).has("game")) tab.click();
  return {
    join(game, token) {
      tab.click();
      void loading?.then((online) => online?.join(game, token));
    },
    catchUp: () => void load().then((online) => online?.catchUp()),
    leaveFor(step) {
      if (table.remote) void loading?.then((online) => online?.leaveFor(step));
      else step();
    },
  };
}
