/** This module builds the panel that asks whether to take the free seat that a link leads to. */

import { BLACK, COLOUR_NAMES, opponent, WHITE } from "../rules";
import { action, html, setText } from "../view/dom";
import { termsText } from "./controls";
import { describedBoard } from "./protocol";
import type { Session } from "./session";

export class SeatPanel {
  private readonly question = html("p");
  private readonly terms = html("p", { class: "muted" });
  private readonly take = action("Take the seat", () => this.accept(), "primary");
  readonly element = html(
    "div",
    { class: "stack" },
    this.question,
    this.terms,
    html(
      "div",
      { class: "row" },
      action("Not now", () => this.session.leave()),
      this.take,
    ),
    html(
      "p",
      { class: "muted" },
      "If this is your own invitation, go back to the tab where you made it.",
    ),
  );
  private shown: Session["invitation"] = null;

  constructor(
    private readonly session: Session,
    private readonly name: HTMLInputElement,
  ) {}

  update(): void {
    const { invitation, connected } = this.session;
    this.element.hidden = !invitation;
    this.take.disabled = !connected;
    if (invitation && invitation !== this.shown) {
      const { joined, state } = invitation;
      const free = state.names[BLACK] === null ? BLACK : WHITE;
      const host = state.names[opponent(free)] ?? "";
      setText(this.question, `${host} invites you to play ${COLOUR_NAMES[free]}.`);
      const board = typeof joined.board === "string" ? joined.board : "file";
      const cells = describedBoard(joined.board).points.length;
      setText(this.terms, termsText({ ...joined, board, cells }));
      this.element.scrollIntoView({ block: "nearest" }); // On a phone, it is far below the board.
    }
    this.shown = invitation;
  }

  private accept(): void {
    const { invitation } = this.session;
    if (invitation) this.session.join(invitation.joined.game, this.name.value);
  }
}
