/** The browser's storage, which its settings may forbid and its quota may fill. */

export type StorageArea = "localStorage" | "sessionStorage";

export function readText(area: StorageArea, key: string): string | null {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

/** Null if there is nothing, or it is not JSON. */
export function readJson(area: StorageArea, key: string): unknown {
  try {
    return JSON.parse(readText(area, key) ?? "null");
  } catch {
    return null;
  }
}

/** Whether it worked. Null removes the key. */
export function writeJson(area: StorageArea, key: string, value: object | null): boolean {
  try {
    if (value) window[area].setItem(key, JSON.stringify(value));
    else window[area].removeItem(key);
    return true;
  } catch {
    return false;
  }
}

export function keysOf(area: StorageArea): string[] {
  try {
    return Object.keys(window[area]);
  } catch {
    return [];
  }
}
