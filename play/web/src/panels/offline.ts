/** This module installs the service worker, which lets the page open with no network. */

import type { Table } from "../table";

export function mountOffline(table: Table): void {
  let asked = false;
  table.listen(() => {
    // Once Ginny has loaded, the worker can copy the large files from the browser's cache.
    if (asked || !table.engine) return;
    asked = true;
    // A page that came over plain HTTP from another computer can have no service worker. That, or a
    // failure to install one, costs nothing but offline play.
    const { serviceWorker } = navigator as Partial<Navigator>;
    serviceWorker?.register("service-worker.js").catch(() => undefined);
  });
}
