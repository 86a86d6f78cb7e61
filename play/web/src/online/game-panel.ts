/**
 * This module builds the panel for an online game, where a player can invite, withdraw, resign, ask
 * for a rematch, save, review and leave.
 */

import { COLOUR_NAMES, COLOURS, opponent } from "../rules";
import type { OnlineHost } from "../scene";
import { action, html, setText } from "../view/dom";
import { ask } from "../view/question";
import { gameOfTable } from "./archive";
import { Invitation } from "./invitation";
import type { Signal } from "./protocol";
import type { Session } from "./session";
import { abortStage, isPlaying, isWaiting, rematchStage, type Table } from "./table";

export class GamePanel {
  readonly element = html("div", { class: "stack" });
  private readonly summary = html("p", { "aria-live": "polite" });
  private readonly presence = html("p", { class: "muted" });
  private readonly actions = html("div", { class: "actions" });
  private readonly invitation = new Invitation();
  /** Each button, with a function that says whether to show it. */
  private readonly buttons: [HTMLButtonElement, (table: Table) => boolean][];
  private readonly needNoServer: HTMLButtonElement[];
  private question: { game: string | null; close: () => void } | null = null;

  constructor(
    private readonly session: Session,
    host: OnlineHost,
  ) {
    const signal = (label: string, type: Signal, style?: string): HTMLButtonElement =>
      action(label, () => session.signal(type), style);
    const secondSeat = (): void => session.joinAsSecondPlayer(session.game ?? "");
    const toSequel = (): void => session.join(session.table?.state.sequel ?? "");
    const leave = action("Leave", () => session.leave());
    const save = action("Save record", () => host.saveRecord());
    const review = action("Review", () => {
      const { table } = session;
      session.leave();
      if (table) host.review(gameOfTable(table));
    });
    const resign = (): void => {
      const game = session.game;
      const close = ask("Resign this game?", "Yes, resign", () => session.signal("resign"));
      this.question = { game, close };
    };
    this.needNoServer = [leave, save, review];
    this.buttons = [
      [signal("Withdraw", "withdraw"), isWaiting],
      [action("Take the other seat here", secondSeat), (t) => isWaiting(t) && !t.joined.listed],
      [action("Resign", resign, "resign"), isPlaying],
      [signal("Offer to abort", "abort"), (t) => abortStage(t) === "open"],
      [signal("Take the offer back", "decline"), (t) => abortStage(t) === "asked"],
      [signal("Play on", "decline"), (t) => abortStage(t) === "offered"],
      [signal("Agree to abort", "abort"), (t) => abortStage(t) === "offered"],
      [signal("Rematch", "rematch", "primary"), (t) => rematchStage(t) === "open"],
      [signal("Cancel rematch", "decline"), (t) => rematchStage(t) === "asked"],
      [signal("Accept rematch", "rematch", "primary"), (t) => rematchStage(t) === "offered"],
      [signal("Decline", "decline"), (t) => rematchStage(t) === "offered"],
      [action("Go to the rematch", toSequel, "primary"), (t) => t.state.sequel !== null],
      [save, (t) => t.state.outcome !== null],
      [review, (t) => t.state.outcome !== null && t.state.moves.length > 0],
      [leave, (t) => !session.connected || !isExpected(t)],
    ];
    this.actions.append(...this.buttons.map(([element]) => element));
    this.element.append(this.summary, this.presence, this.invitation.element, this.actions);
  }

  /**
   * Redraws the panel. `answer` is a sentence that reports the outcome of the last rematch or abort
   * request.
   */
  update(answer: string): void {
    const { connected, game, table, sharedUrl } = this.session;
    if (!connected || !table || !isPlaying(table) || game !== this.question?.game) {
      this.question?.close();
      this.question = null;
    }
    this.element.hidden = !table;
    if (!table) return;
    setText(this.summary, `${summaryOf(table)} ${answer}`.trim());
    setText(this.presence, presenceOf(table));
    const waiting = isWaiting(table);
    const link = this.invitation.element;
    link.hidden = waiting && table.joined.listed;
    // The link goes above the buttons until an opponent has joined. It is moved only when
    // necessary, since moving it loses the text selection.
    if (waiting && link.nextSibling !== this.actions) this.actions.before(link);
    if (!waiting && link.previousSibling !== this.actions) this.actions.after(link);
    this.invitation.update(table.joined.game, sharedUrl, waiting);
    for (const [element, shown] of this.buttons) {
      element.hidden = !shown(table);
      element.disabled = !connected && !this.needNoServer.includes(element);
    }
  }
}

/**
 * Returns whether this player is expected to stay: the game is waiting for an opponent to join, or
 * the player is in a game with both players connected.
 */
function isExpected(table: Table): boolean {
  return isWaiting(table) || (isPlaying(table) && !table.state.present.includes(false));
}

function summaryOf(table: Table): string {
  const { joined, state } = table;
  if (joined.colour === null) return "Both seats are taken, so you are watching.";
  if (isWaiting(table)) {
    return joined.listed
      ? "Your offer is listed for as long as this page is open."
      : "Send this link to a friend. Whoever accepts it first plays you.";
  }
  const other = state.names[opponent(joined.colour)] ?? "";
  const stage = rematchStage(table);
  if (stage === "asked") return `You have asked ${other} for a rematch.`;
  if (stage === "offered") return `${other} asks for a rematch.`;
  if (abortStage(table) === "asked") return `You have offered ${other} to abort the game.`;
  if (abortStage(table) === "offered") return `${other} offers to abort the game.`;
  if (state.outcome?.by === "abort") return "The game was aborted, and nobody won.";
  if (!state.outcome) return `You play ${COLOUR_NAMES[joined.colour]} against ${other}.`;
  return state.outcome.winner === joined.colour ? `You beat ${other}.` : `${other} beat you.`;
}

function presenceOf({ state, lost }: Table): string {
  if (lost !== null) {
    const timed = state.clock && !state.outcome;
    return timed ? "If the server is down, the clocks stand still. If it is not, they run on." : "";
  }
  const away = COLOURS.filter((colour) => state.names[colour] !== null && !state.present[colour]);
  const notes = away.map((colour) => `${state.names[colour] ?? ""} is not connected.`);
  return [...notes, ...(state.watchers ? [`${state.watchers} watching.`] : [])].join(" ");
}
