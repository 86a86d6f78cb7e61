/** This module finds the address at which other people can open this page. */

const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

/** Returns whether an address works only on this computer, as localhost does. */
export function isLoopback({ hostname }: URL | Location): boolean {
  return LOOPBACK.test(hostname);
}

/**
 * Returns the page's address for use in shared links. A page that was opened at a loopback address
 * cannot tell which address other people must use. The server therefore supplies one, in a meta tag
 * or in the `hello` message that starts an online connection. `told` is the address from that
 * message.
 */
export function publicAddress(told: string | null = null): URL {
  const marked = document.querySelector<HTMLMetaElement>('meta[name="ytrain-url"]')?.content;
  const shared = isLoopback(location) && (told ?? marked);
  return new URL(shared || location.origin + location.pathname);
}
