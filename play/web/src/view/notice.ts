/** A passing message. */

import { byId, html } from "./dom";

const SHOWN_MS = 10_000;

let timer: number | undefined;

export function notify(message: string, action?: { label: string; run: () => void }): void {
  const notice = byId("notice", HTMLElement);
  const close = (): void => notice.replaceChildren();
  const button = html("button", {}, action?.label ?? "Close");
  button.addEventListener("click", () => {
    close();
    action?.run();
  });
  notice.replaceChildren(html("span", {}, message), button);
  clearTimeout(timer);
  timer = window.setTimeout(close, SHOWN_MS);
}
