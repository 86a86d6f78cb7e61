/** This module finds the address at which other people can open this page. */

const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

/** Returns whether an address works only on this computer, as localhost does. */
export function isLoopback({ hostname }: URL | Location): boolean {
  return LOOPBACK.test(hostname);
}

/**
 * Returns the page's address for use in shared links. A page that was opened on the server's own
 * computer cannot work that out, so the server supplies it: in a meta tag, or in its `hello`
 * message, whose address is passed as `told`.
 */
export function publicAddress(told: string | null = null): URL {
  const marked = document.querySelector<HTMLMetaElement>('meta[name="ytrain-url"]')?.content;
  const shared = isLoopback(location) && (told ?? marked);
  return new URL(shared || location.origin + location.pathname);
}
