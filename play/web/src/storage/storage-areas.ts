/**
 * This module reads and writes the browser's storage without throwing, since the user's settings
 * may forbid storage and its quota may be full.
 */

export type StorageArea = "localStorage" | "sessionStorage";

export function readText(area: StorageArea, key: string): string | null {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

/** Returns the value stored under a key, or null if there is none or it is not JSON. */
export function readJson(area: StorageArea, key: string): unknown {
  try {
    return JSON.parse(readText(area, key) ?? "null");
  } catch {
    return null;
  }
}

/** Stores a value as JSON, or removes the key if the value is null. Returns whether it worked. */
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
