/** Who this browser is online: a name, the secret token that holds its seats, its last game. */

import { YtrainError } from "../errors";

const KEY = "ytrain.online";
const VERSION = 1;

interface Saved {
  readonly version: number;
  readonly token: string;
  readonly name: string;
  /** An unfinished game to go back to. */
  readonly game: string | null;
}

export class Identity {
  /** A tab that has become a second player keeps that to itself. */
  private shelf: Shelf = read("sessionStorage") ? "sessionStorage" : "localStorage";
  saved = read(this.shelf) ?? stranger();

  constructor() {
    this.update({});
  }

  update(change: Partial<Saved>): void {
    this.saved = { ...this.saved, ...change };
    try {
      window[this.shelf].setItem(KEY, JSON.stringify(this.saved));
    } catch {
      // Storage is off or full: a seat then survives a dropped connection, but not a reload.
    }
  }

  /** Makes this tab somebody else than the browser's other tabs. */
  split(): void {
    this.shelf = "sessionStorage";
    this.update(stranger());
  }
}

type Shelf = "localStorage" | "sessionStorage";

function stranger(): Saved {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  const token = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { version: VERSION, token, name: "", game: null };
}

function read(shelf: Shelf): Saved | null {
  let saved: Partial<Saved> | null;
  try {
    saved = JSON.parse(window[shelf].getItem(KEY) ?? "null") as Partial<Saved> | null;
  } catch {
    return null;
  }
  if ((saved?.version ?? 0) > VERSION) {
    throw new YtrainError("a newer ytrain saved this browser's online seats: upgrade the server");
  }
  const whole = typeof saved?.token === "string" && typeof saved.name === "string";
  return whole ? (saved as Saved) : null;
}
