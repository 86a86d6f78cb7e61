/**
 * This module tells whether another tab is still open, even if it crashed and could not say that it
 * was closing. Each tab holds a Web Lock, which the browser releases when the tab goes.
 */

const PREFIX = "ytrain.tab.";

/** A page that came over plain HTTP from another computer has no Web Locks. */
const locks = (): LockManager | undefined => (navigator as Partial<Navigator>).locks;

export function announceTab(tab: string): void {
  locks()
    ?.request(PREFIX + tab, () => new Promise(() => undefined))
    .catch(() => undefined);
}

/** Returns whether a tab is open, and true if that cannot be known. */
export async function isTabOpen(tab: string): Promise<boolean> {
  const state = await locks()
    ?.query()
    .catch(() => undefined);
  return state?.held?.some(({ name }) => name === PREFIX + tab) ?? true;
}
