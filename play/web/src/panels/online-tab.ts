/** Loads online play when the user first turns to it, and lends it the table. */

import { messageOf } from "../errors";
import { current } from "../game/game";
import type { OnlineHost } from "../scene";
import type { Table } from "../table";
import { button, byId } from "../view/dom";
import { notify } from "../view/notice";
import { recordOf, saveRecord, showRecord } from "./records";

export function mountOnlineTab(table: Table): void {
  const host: OnlineHost = {
    panel: byId("online-panel", HTMLElement),
    terms: () => {
      const { board, pie } = current(table.game);
      return { board, pie, control: table.game.control };
    },
    show: (scene) => table.setRemote(scene),
    leave: () => table.setRemote(null),
    review: () => showRecord(table, recordOf(table)),
    saveRecord: () => saveRecord(table),
    notify,
  };
  let opened = false;
  const tab = button("online-tab", () => {
    if (opened) return;
    opened = true;
    import("../online").then(
      ({ mountOnline }) => mountOnline(host),
      (error: unknown) => {
        opened = false;
        notify(`Online play could not be loaded: ${messageOf(error)}`);
      },
    );
  });
  if (new URLSearchParams(location.search).has("game")) tab.click();
}
