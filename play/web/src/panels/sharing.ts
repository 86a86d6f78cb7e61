/** This module sets up the link to the present position, and the buttons that print. */

import { positionParameters } from "../game/address";
import { publicAddress } from "../public-address";
import type { Table } from "../table";
import { copyLink } from "../view/clipboard";
import { button, byId } from "../view/dom";

export function mountSharing(table: Table): void {
  const link = byId("link", HTMLInputElement);
  link.addEventListener("focus", () => link.select());
  button("copy-link", () => void copyLink(link));

  button("print-position", () => print());
  button("print-board", () => {
    document.body.classList.add("print-empty");
    print();
  });
  addEventListener("afterprint", () => document.body.classList.remove("print-empty"));

  table.listen(() => {
    // The position goes after the #, so that a browser never sends it to a server.
    const { start, position, latest = position, outcome } = table.scene;
    const query = positionParameters(start, position, position === latest ? outcome : null);
    const text = `${publicAddress().href}#${String(query).replace(/%2C|%3A/g, decodeURIComponent)}`;
    if (link.value !== text) link.value = text;
  });
}
