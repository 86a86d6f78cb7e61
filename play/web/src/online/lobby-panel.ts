/** This module builds the lobby's panel, which starts games and lists other players' offers. */

import { COLOUR_NAMES, opponent } from "../rules";
import type { OnlineHost } from "../scene";
import { action, html, setText } from "../view/dom";
import { termsText } from "./controls";
import { type ColourChoice, describeBoard, type Offer } from "./protocol";
import type { Session } from "./session";
import { isWaiting } from "./table";

export class LobbyPanel {
  private readonly colour = html(
    "select",
    {},
    html("option", { value: "random" }, "Either"),
    ...COLOUR_NAMES.map((name) => html("option", { value: name.toLowerCase() }, name)),
  );
  private readonly terms = html("p", { class: "muted" });
  private readonly resume = action("Return to your game", () => {
    const { game } = this.session.identity.saved;
    if (game) this.session.join(game);
  });
  private readonly start = html(
    "fieldset",
    { class: "stack" },
    html("label", { class: "field" }, html("span", {}, "Your colour"), this.colour),
    html(
      "div",
      { class: "row" },
      action("Play a friend", () => this.create(false), "primary"),
      action("Offer a game", () => this.create(true)),
    ),
    this.terms,
    this.resume,
  );
  private readonly list = html("ul", { class: "offers", "aria-label": "Games on offer" });
  private readonly none = html("p", { class: "muted" }, "Nobody else is offering a game just now.");
  /**
   * Rows are reused between updates, because replacing a row while the user is pressing it would
   * lose the click.
   */
  private readonly rows = new Map<string, HTMLElement>();
  readonly element = html(
    "div",
    { class: "stack" },
    this.start,
    html("h3", {}, "Games on offer"),
    this.list,
    this.none,
  );

  constructor(
    private readonly session: Session,
    private readonly host: OnlineHost,
    private readonly name: HTMLInputElement,
  ) {
    addEventListener("storage", () => this.update()); // Another tab may have made an offer.
    // The board and clock are chosen on the Game tab, so read them again whenever this panel comes
    // into view.
    new IntersectionObserver(() => this.showTerms()).observe(this.start);
  }

  update(): void {
    const { connected, creating, game, table, offers, identity } = this.session;
    this.element.hidden = table ? !(isWaiting(table) && table.joined.listed) : game !== null;
    this.start.hidden = table !== null;
    this.start.disabled = !connected || creating;
    this.resume.hidden = !identity.saved.game;
    const own = new Set(identity.saved.offers);
    const others = new Map(
      offers
        .filter((offer) => offer.game !== game)
        .map((offer) => [JSON.stringify([offer, own.has(offer.game)]), offer]),
    );
    for (const [key, row] of this.rows) {
      if (others.has(key)) continue;
      row.remove();
      this.rows.delete(key);
    }
    for (const [key, offer] of others) {
      if (this.rows.has(key)) continue;
      this.rows.set(key, this.list.appendChild(this.row(offer, own.has(offer.game))));
    }
    this.list.hidden = others.size === 0;
    this.none.hidden = others.size > 0 || !connected;
  }

  private showTerms(): void {
    const { board, ...rules } = this.host.terms();
    const name = board.family === "file" ? "file" : board.name;
    const terms = termsText({ ...rules, board: name, cells: board.points.length });
    setText(this.terms, `${terms}, as on the Game tab.`);
  }

  private create(listed: boolean): void {
    const { board, ...rules } = this.host.terms();
    const colour = this.colour.value as ColourChoice;
    this.session.create({ ...rules, board: describeBoard(board), colour, listed }, this.name.value);
  }

  private row(offer: Offer, own: boolean): HTMLElement {
    const { game, name, colour } = offer;
    const take = action("", () => this.session.join(game, own ? undefined : this.name.value));
    const terms = `${termsText(offer)} · you play ${COLOUR_NAMES[own ? opponent(colour) : colour]}`;
    take.append(
      html("bdi", {}, own ? "Your own offer, from another tab" : name),
      html("span", { class: "muted" }, terms),
    );
    return html("li", {}, take);
  }
}
