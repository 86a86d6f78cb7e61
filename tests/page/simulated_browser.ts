/**
 * This module imitates as much of a browser as the page's model needs, for several tabs in one Node
 * process. Time passes only when `advance` is called.
 */

import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";

const indexedDBs = createRequire(`${process.cwd()}/`)("fake-indexeddb");

export interface Tab {
  readonly session: Record<string, string>;
  closed: boolean;
  /** A frozen tab runs no timer and gets no message, as when a phone puts it in the background. */
  frozen: boolean;
  channel?: { onmessage(event: { data: unknown }): void };
  readonly inbox: unknown[];
  readonly locks: string[];
}

const running = new AsyncLocalStorage<Tab>();

export const browser = {
  tabs: [] as Tab[],
  local: {} as Record<string, string>,
  /** Whether the database refuses every write. */
  full: false,
  milliseconds: 0,
};
let timers = new Set<{ tab: Tab; due: number; period?: number; run: () => void }>();
let transactions = 0;
let ids = 0;

/** Starts a new browser. A page that came over plain HTTP has no Web Locks. */
export function reset(hasLocks: boolean): void {
  for (const tab of browser.tabs) tab.closed = true;
  Object.assign(browser, { tabs: [], local: {}, full: false, milliseconds: 0 });
  [timers, ids] = [new Set(), 0];
  const locks = {
    request: async (name: string) => running.getStore()!.locks.push(name),
    query: async () => {
      const open = browser.tabs.filter(({ closed }) => !closed);
      return { held: open.flatMap((tab) => tab.locks.map((name) => ({ name }))) };
    },
  };
  const navigator = { value: hasLocks ? { locks } : {}, configurable: true };
  Object.defineProperty(globalThis, "navigator", navigator);
  Object.assign(globalThis, indexedDBs, { indexedDB: new indexedDBs.IDBFactory() });
}

export function openTab(session: Tab["session"]): Tab {
  const tab = { session, closed: false, frozen: false, inbox: [], locks: [] };
  browser.tabs.push(tab);
  return tab;
}

export function inTab<Result>(tab: Tab, step: () => Result): Result {
  return running.run(tab, step);
}

/** Waits until every transaction has ended and every message has been delivered. */
export async function settle(): Promise<void> {
  for (let quiet = 0; quiet < 3; quiet = transactions ? 0 : quiet + 1) {
    for (const tab of browser.tabs.filter(isAwake)) {
      for (const data of tab.inbox.splice(0)) {
        inTab(tab, () => tab.channel?.onmessage({ data }));
        quiet = 0;
      }
    }
    await new Promise(setImmediate);
  }
}

/** Moves the time on at once, and then runs each timer that is due. */
export function advance(milliseconds: number): void {
  browser.milliseconds += milliseconds;
  for (const timer of [...timers].sort((a, b) => a.due - b.due)) {
    if (!timers.has(timer) || timer.due > browser.milliseconds || !isAwake(timer.tab)) continue;
    if (timer.period) timer.due = browser.milliseconds + timer.period;
    else timers.delete(timer);
    inTab(timer.tab, timer.run);
  }
}

/** Returns what the database holds, read without the page's code. */
export async function storedRows(): Promise<unknown[]> {
  const result = (request: any): Promise<any> =>
    new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("ytrain"));
  const rows = await result(database.transaction("games").objectStore("games").getAll());
  database.close();
  return rows;
}

function isAwake({ closed, frozen }: Tab): boolean {
  return !closed && !frozen;
}

function storage(items: Record<string, string>): object {
  const alive = !running.getStore()?.closed;
  const methods = {
    getItem: (key: string) => items[key] ?? null,
    setItem: (key: string, text: string) => alive && (items[key] = text),
    removeItem: (key: string) => alive && delete items[key],
  };
  return Object.assign(Object.create(methods), items);
}

/** Replaces a timer function for the page's code, and leaves it as it is for Node's own. */
function fakeTimer(name: "setTimeout" | "setInterval", repeats: boolean) {
  const real = globalThis[name];
  return (run: () => void, delay = 0) => {
    const tab = running.getStore();
    if (!tab) return real(run, delay);
    const timer = { tab, run, due: browser.milliseconds + delay, period: repeats ? delay : 0 };
    timers.add(timer);
    return timer;
  };
}

const { prototype } = indexedDBs.IDBDatabase;
const [beginTransaction, clearRealTimer] = [prototype.transaction, clearTimeout];
prototype.transaction = function (names: string, mode?: string) {
  const refused = mode === "readwrite" && (browser.full || running.getStore()?.closed);
  if (refused) throw new DOMException("", "QuotaExceededError");
  const transaction = beginTransaction.call(this, names, mode);
  transactions += 1;
  for (const type of ["complete", "abort"])
    transaction.addEventListener(type, () => transactions--);
  return transaction;
};

const clearTimer = (timer: any) => timers.delete(timer) || clearRealTimer(timer);
// Ids decide the order of My games, so they must not vary between runs.
crypto.getRandomValues = (array: any) => array.fill(BigInt(++ids));
performance.now = Date.now = () => browser.milliseconds;
Object.assign(globalThis, {
  setTimeout: fakeTimer("setTimeout", false),
  setInterval: fakeTimer("setInterval", true),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  window: {
    get localStorage() {
      return storage(browser.local);
    },
    get sessionStorage() {
      return storage(running.getStore()!.session);
    },
  },
  BroadcastChannel: class {
    private readonly tab = running.getStore()!;

    constructor() {
      this.tab.channel = this as any;
    }

    postMessage(data: unknown): void {
      for (const other of browser.tabs) if (other !== this.tab) other.inbox.push(data);
    }
  },
});
