/**
 * This is the entry point of online play. The page loads it only when the Online tab is opened, and
 * has no WebSocket connection before then.
 */

import "./online.css";

import { messageOf } from "../errors";
import { now } from "../game/clock";
import type { OnlineHost } from "../scene";
import { html, setText } from "../view/dom";
import { ask } from "../view/question";
import { sentence } from "./controls";
import { GamePanel } from "./game-panel";
import { GuideLinks } from "./guide-links";
import { LobbyPanel } from "./lobby-panel";
import { RequestNews } from "./requests";
import { SeatPanel } from "./seat-panel";
import { Session } from "./session";
import { isPlaying, isWaiting, sceneOf } from "./table";

const NAME_CHARACTERS = 40;
const YOUR_MOVE = "Your move · ";

/** Starts online play. If that is unavailable, shows the reason in the panel and returns null. */
export function mountOnline(host: OnlineHost): Online | null {
  if (!document.querySelector('meta[name="ytrain-server"]')) {
    const command = html("code", {}, "ytrain play");
    const text =
      "Online play needs the server, and this copy of the page is static. Start it with ";
    host.panel.append(html("p", {}, text, command, "."));
    return null;
  }
  try {
    return new Online(host);
  } catch (error) {
    host.panel.append(html("p", {}, sentence(messageOf(error))));
    return null;
  }
}

/** This class keeps the online panels, the board and the URL in step with the session. */
export class Online {
  private readonly session: Session;
  private readonly name = html("input", {
    placeholder: "Anonymous",
    maxlength: NAME_CHARACTERS,
    autocomplete: "nickname",
  });
  private readonly news = new RequestNews();
  private readonly links = new GuideLinks();
  private readonly problem = html("p", { class: "problem", role: "alert" });
  private readonly panels: readonly [GamePanel, LobbyPanel, SeatPanel];
  private showing = false;
  private begun: string | null = null;
  private clockStart: number | undefined;

  constructor(private readonly host: OnlineHost) {
    const asked = new URL(location.href).searchParams.get("game");
    this.session = new Session(asked, host.library, () => this.update());
    const { session, name } = this;
    name.value = session.identity.saved.name;
    this.panels = [
      new GamePanel(session, host),
      new LobbyPanel(session, host, name),
      new SeatPanel(session, name),
    ];
    name.addEventListener("change", () => {
      if (session.table) session.join(session.table.joined.game, name.value);
    });
    const field = html("label", { class: "field" }, html("span", {}, "Your name"), name);
    const [game, lobby, seat] = this.panels.map((panel) => panel.element);
    host.panel.append(
      html("div", { class: "online stack" }, this.problem, game, field, seat, lobby),
    );
    this.update();
  }

  join(game: string, token?: string): void {
    const { session } = this;
    const there = game === session.game && (!token || token === session.identity.saved.token);
    if (!there) this.warn(() => session.visit(game, token));
  }

  catchUp(): void {
    this.session.catchUp();
  }

  leaveFor(step: () => void): void {
    this.warn(() => {
      this.session.leave();
      step();
    });
  }

  /** Runs a step that leaves the game, but asks first if a clock would be left running. */
  private warn(step: () => void): void {
    const { table } = this.session;
    if (!table || !isPlaying(table) || !table.joined.control) step();
    else ask("Leave your online game? It stays in My games, but its clock runs on.", "Leave", step);
  }

  private update(): void {
    const { game, problem, table, declined } = this.session;
    setText(this.problem, sentence(problem));
    this.news.update(table, declined);
    this.links.update(table);
    for (const panel of this.panels) panel.update(this.news.answer);
    this.showBoard();
    this.announce();
    // Keep the game's id in the URL, so that a reload comes back to the game.
    const address = new URL(location.href);
    if (address.searchParams.get("game") === game) return;
    if (game === null) address.searchParams.delete("game");
    else address.searchParams.set("game", game);
    history.replaceState(null, "", address);
  }

  /**
   * Scrolls up to the board when a game begins. On a phone, the user may have scrolled the board
   * out of sight in order to reach this panel.
   */
  private announce(): void {
    const { table } = this.session;
    const begun = table && !isWaiting(table) ? table.joined.game : null;
    if (begun !== null && begun !== this.begun) scrollTo({ top: 0 });
    this.begun = begun;
  }

  private showBoard(): void {
    const { session, host } = this;
    const { table, connected } = session;
    const scene = table && sceneOf(table, connected ? (move) => session.move(move) : null);
    if (scene) host.show(scene);
    else if (this.showing) host.leave();
    this.showing = scene !== null;
    document.title = (scene?.onMove ? YOUR_MOVE : "") + document.title.replace(YOUR_MOVE, "");
    clearTimeout(this.clockStart);
    const held = table ? table.since - now() : 0;
    if (held > 0) this.clockStart = window.setTimeout(() => this.showBoard(), held * 1000);
  }
}
