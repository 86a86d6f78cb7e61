/** Where other people find this page. */

const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

export function isLoopback({ hostname }: URL | Location): boolean {
  return LOOPBACK.test(hostname);
}

/** A page opened on the server's own computer cannot tell, so the server says: in it, or in `hello`. */
export function publicAddress(told: string | null = null): URL {
  const marked = document.querySelector<HTMLMetaElement>('meta[name="ytrain-url"]')?.content;
  const shared = isLoopback(location) && (told ?? marked);
  return new URL(shared || location.origin + location.pathname);
}
