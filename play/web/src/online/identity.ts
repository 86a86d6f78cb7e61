/**
 * This module stores this browser's identity in online play: a name, a secret token, and a list of
 * unfinished games. The token proves to the server which seats in games belong to this player.
 */

import { YtrainError } from "../errors";
import { readJson, type StorageArea, writeJson } from "../storage/storage-areas";

const KEY = "ytrain.online";
const VERSION = 1;
const MAX_OFFERS = 20;

interface Saved {
  readonly version: number;
  readonly token: string;
  readonly name: string;
  /** The latest unfinished game, which the player can go back to. */
  readonly game: string | null;
  /** The other unfinished games, latest first. */
  readonly earlier?: readonly string[];
  /**
   * The games that this browser has offered. The server's list of offers does not say which browser
   * made each one, so a tab uses this list to recognise the offers of the browser's other tabs.
   */
  readonly offers?: readonly string[];
}

export class Identity {
  /**
   * The place where the identity is stored. A tab that has become a second player uses
   * sessionStorage, which other tabs do not share.
   */
  private area: StorageArea = read("sessionStorage") ? "sessionStorage" : "localStorage";
  private own = read(this.area) ?? newIdentity();

  constructor() {
    this.update({});
  }

  /**
   * Returns the identity, with any changes that other tabs have made. If the browser's storage is
   * unavailable, the identity is held only in memory. A reload then loses the token, and with it
   * the player's seats.
   */
  get saved(): Saved {
    const stored = read(this.area);
    return stored?.token === this.own.token ? stored : this.own;
  }

  update(change: Partial<Saved>): void {
    this.own = { ...this.saved, ...change };
    writeJson(this.area, KEY, this.own);
  }

  remember(game: string): void {
    this.update({ game, earlier: this.unfinishedBut(game) });
  }

  forget(game: string | null): void {
    const others = this.unfinishedBut(game);
    this.update({ game: others.at(0) ?? null, earlier: others.slice(1) });
  }

  noteOffer(game: string): void {
    const offers = new Set([game, ...(this.saved.offers ?? [])]);
    this.update({ offers: [...offers].slice(0, MAX_OFFERS) });
  }

  /**
   * Switches this tab to the identity with this token. With no token, the tab becomes a new player,
   * different from the browser's other tabs.
   */
  become(token = newIdentity().token): void {
    if (token === this.own.token) return;
    const shared = read("localStorage");
    if (shared?.token === token) writeJson("sessionStorage", KEY, null);
    this.area = shared?.token === token ? "localStorage" : "sessionStorage";
    this.own = shared?.token === token ? shared : { ...newIdentity(), token };
    writeJson(this.area, KEY, this.own);
  }

  private unfinishedBut(game: string | null): string[] {
    const { game: latest, earlier = [] } = this.saved;
    return [...(latest ? [latest] : []), ...earlier].filter((each) => each !== game);
  }
}

function newIdentity(): Saved {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  const token = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { version: VERSION, token, name: "", game: null };
}

function read(area: StorageArea): Saved | null {
  const saved = readJson(area, KEY) as Partial<Saved> | null;
  if ((saved?.version ?? 0) > VERSION) {
    throw new YtrainError("a newer ytrain saved this browser's online seats: upgrade the server");
  }
  const whole = typeof saved?.token === "string" && typeof saved.name === "string";
  return whole ? (saved as Saved) : null;
}
