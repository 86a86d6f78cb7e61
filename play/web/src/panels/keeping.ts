/**
 * This module guards the games against loss. It says when the browser refuses to store them, asks
 * the browser not to delete them, and sets up the download of them all.
 */

import { backupText } from "../storage/backup";
import { hasEnded } from "../storage/saved-game";
import type { Table } from "../table";
import { button, byId } from "../view/dom";
import { notify } from "../view/notice";
import { downloadFile } from "./saving";

export function mountKeeping(table: Table): void {
  const { library } = table;
  const warning = byId("may-be-deleted", HTMLElement);
  const all = button("download-all", () =>
    downloadFile("ytrain-games", "json", backupText(library.entries()), new Date()),
  );

  // Firefox puts the request to the user, so it waits until there is a game to lose, and is not
  // made in the middle of one. A page that came over plain HTTP from another computer cannot ask.
  let asked = false;
  function askToPersist(): void {
    if (asked || !library.ids().length) return;
    asked = true;
    const { storage } = navigator as { storage?: Partial<StorageManager> };
    void storage?.persist?.().then((granted) => (warning.hidden = granted));
  }
  button("games-tab", askToPersist);

  let failing = false;
  function show(): void {
    const entry = library.entry(table.game.id);
    if ((typeof entry !== "string" && hasEnded(entry)) || table.remote?.outcome) askToPersist();
    all.disabled = !library.ids().length;
    if (library.failing && !failing) {
      notify("This browser’s storage is full or off, so this game is not kept. Save its record.");
    }
    failing = library.failing;
  }
  library.listen(show);
  show();
}
