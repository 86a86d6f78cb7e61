/** The link to a game, and copying it. */

import { copyLink } from "../view/clipboard";
import { html } from "../view/dom";
import { button } from "./controls";

const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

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
      button("Copy", () => void copyLink(this.link)),
    ),
    this.warning,
  );

  constructor() {
    this.link.addEventListener("focus", () => this.link.select());
  }

  update(game: string, sharedUrl: string | null, waiting: boolean): void {
    const local = LOOPBACK.test(location.hostname);
    const address = new URL("./", (local && sharedUrl) || location.href);
    address.searchParams.set("game", game);
    if (this.link.value !== address.href) this.link.value = address.href;
    this.caption.hidden = waiting;
    this.warning.hidden = !(waiting && LOOPBACK.test(address.hostname));
  }
}
