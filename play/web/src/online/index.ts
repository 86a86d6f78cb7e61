/** Online play. The page loads this, and so opens a connection, only when the user asks. */

import "./online.css";

import { messageOf } from "../errors";
import { now } from "../game/clock";
import type { OnlineHost } from "../scene";
import { html, setText } from "../view/dom";
import { sentence } from "./controls";
import { GamePanel } from "./game-panel";
import { LobbyPanel } from "./lobby-panel";
import { Session } from "./session";
import { isWaiting, rematchStage, sceneOf } from "./table";

const NAME_CHARACTERS = 40;
const YOUR_MOVE = "Your move · ";

export function mountOnline(host: OnlineHost): void {
  if (!document.querySelector('meta[name="ytrain-server"]')) {
    const command = html("code", {}, "ytrain play");
    const text =
      "Online play needs the server, and this copy of the page is static. Start it with ";
    host.panel.append(html("p", {}, text, command, "."));
    return;
  }
  try {
    new Online(host).update();
  } catch (error) {
    host.panel.append(html("p", {}, sentence(messageOf(error))));
  }
}

class Online {
  private readonly session = new Session(new URL(location.href).searchParams.get("game"), () =>
    this.update(),
  );
  private readonly name = html("input", {
    placeholder: "Anonymous",
    maxlength: NAME_CHARACTERS,
    autocomplete: "nickname",
    value: this.session.identity.saved.name,
  });
  private readonly problem = html("p", { class: "problem", role: "alert" });
  private readonly panels: readonly [GamePanel, LobbyPanel];
  private showing = false;
  private begun: string | null = null;
  private asked = false;
  private clockStart: number | undefined;

  constructor(private readonly host: OnlineHost) {
    const { session, name } = this;
    this.panels = [new GamePanel(session, host), new LobbyPanel(session, host, name)];
    name.addEventListener("change", () => {
      if (session.table) session.join(session.table.joined.game, name.value);
    });
    const field = html("label", { class: "field" }, html("span", {}, "Your name"), name);
    const [game, lobby] = this.panels.map((panel) => panel.element);
    host.panel.append(html("div", { class: "online stack" }, this.problem, game, field, lobby));
  }

  update(): void {
    const { game, problem } = this.session;
    setText(this.problem, sentence(problem));
    for (const panel of this.panels) panel.update();
    this.showBoard();
    this.announce();
    // With the game in the address, a reload comes back to it.
    const address = new URL(location.href);
    if (address.searchParams.get("game") === game) return;
    if (game === null) address.searchParams.delete("game");
    else address.searchParams.set("game", game);
    history.replaceState(null, "", address);
  }

  /** On a phone, or with another tab open, the board and this panel are not both in sight. */
  private announce(): void {
    const { table } = this.session;
    const begun = table && !isWaiting(table) ? table.joined.game : null;
    if (begun !== null && begun !== this.begun) scrollTo({ top: 0 });
    const asked = table !== null && rematchStage(table) === "offered";
    if (asked && !this.asked) this.host.notify("Your opponent would like a rematch.");
    [this.begun, this.asked] = [begun, asked];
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
