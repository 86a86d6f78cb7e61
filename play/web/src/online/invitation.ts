/** This module shows the link to an online game, with a button that copies it. */

import { isLoopback, publicAddress } from "../public-address";
import { copyLink } from "../view/clipboard";
import { action, html } from "../view/dom";

export class Invitation {
  private readonly link = html("input", { readonly: "", "aria-label": "Link to this game" });
  private readonly warning = html(
    "p",
    { class: "muted" },
    "This link works only on this computer. For a friend on your network, start the server as ",
    html("code", {}, "ytrain play host=0.0.0.0"),
  );
  private readonly caption = html("span", { class: "muted" }, "Others can watch at this link");
  readonly element = html(
    "div",
    { class: "field" },
    this.caption,
    html(
      "div",
      { class: "beside" },
      this.link,
      action("Copy", () => void copyLink(this.link)),
    ),
    this.warning,
  );

  constructor() {
    this.link.addEventListener("focus", () => this.link.select());
  }

  update(game: string, sharedUrl: string | null, waiting: boolean): void {
    const address = new URL("./", publicAddress(sharedUrl));
    address.searchParams.set("game", game);
    if (this.link.value !== address.href) this.link.value = address.href;
    this.caption.hidden = waiting;
    this.warning.hidden = !(waiting && isLoopback(address));
  }
}
