/** The browser's storage, which its settings may forbid and its quota may fill. */

export type Shelf = "localStorage" | "sessionStorage";

export function readText(shelf: Shelf, key: string): string | null {
  try {
    return window[shelf].getItem(key);
  } catch {
    return null;
  }
}

/** Null if there is nothing, or it is not JSON. */
export function readJson(shelf: Shelf, key: string): unknown {
  try {
    return JSON.parse(readText(shelf, key) ?? "null");
  } catch {
    return null;
  }
}

/** Whether it worked. Null removes the key. */
export function writeJson(shelf: Shelf, key: string, value: object | null): boolean {
  try {
    if (value) window[shelf].setItem(key, JSON.stringify(value));
    else window[shelf].removeItem(key);
    return true;
  } catch {
    return false;
  }
}

export function keysOf(shelf: Shelf): string[] {
  try {
    return Object.keys(window[shelf]);
  } catch {
    return [];
  }
}
