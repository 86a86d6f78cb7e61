/**
 * This service worker keeps a copy of the page's files, so that the page opens with no network.
 *
 * A file under assets/ has a hash of its content in its name, so its copy is always right. Every
 * other file comes from the network if possible, so that a new page or model is used at once. The
 * build puts the list `FILES` before this script.
 */

const { scope } = self.registration;
const CACHE = `ytrain ${scope}`;
const MODEL = new URL("model.onnx", scope).href;
const ADDRESSES = FILES.map(addressOf);

self.addEventListener("install", (event) => {
  const copying = ADDRESSES.map(async (address) => {
    if (!(await respond(address, address)).ok) throw new Error(`${address} is missing`);
  });
  // A server that evaluates positions itself has no model file.
  event.waitUntil(Promise.all([...copying, respond(MODEL, MODEL)]).then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => {
  event.waitUntil(Promise.all([removeOldFiles(), self.clients.claim()]));
});

self.addEventListener("fetch", (event) => {
  const address = addressOf(event.request.url);
  if (event.request.method === "GET" && isOurs(address)) {
    event.respondWith(respond(address, event.request));
  }
});

/** Returns the address under which a file is kept, whatever settings follow its name. */
function addressOf(file) {
  const { origin, pathname } = new URL(file, scope);
  return origin + pathname.replace(/\/index\.html$/, "/");
}

function isOurs(address) {
  return address === MODEL || ADDRESSES.includes(address);
}

async function respond(address, request) {
  const cache = await caches.open(CACHE);
  const copy = await cache.match(address, { ignoreVary: true });
  if (copy && address.startsWith(`${scope}assets/`)) return copy;
  let response;
  try {
    response = await fetch(request);
  } catch (error) {
    if (copy) return copy;
    throw error;
  }
  if (response.ok) {
    // A new response is made, because a browser will not open a page from one that was redirected.
    const storing = cache.put(address, new Response(response.clone().body, response));
    // The installation needs every copy. The page needs none, and works even if storage is full.
    if (typeof request === "string") await storing;
    else storing.catch(() => undefined);
  }
  return response;
}

async function removeOldFiles() {
  const cache = await caches.open(CACHE);
  const old = (await cache.keys()).filter(({ url }) => !isOurs(url));
  await Promise.all(old.map((request) => cache.delete(request)));
}
