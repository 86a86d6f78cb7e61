/**
 * This module shows a temporary message. The timer that removes the message starts only at the next
 * click, touch or key press, so that a user who is away does not miss it.
 */

import { byId, html } from "./dom";

const SHOWN_MS = 10_000;

let timer: number | undefined;

function close(): void {
  clearTimeout(timer);
  timer = undefined;
  byId("notice", HTMLElement).replaceChildren();
}

function startTimer(): void {
  timer ??= window.setTimeout(close, SHOWN_MS);
}

/**
 * Shows a message, with a button that runs `action` or just closes it. Returns a function that
 * removes the message if it is still there.
 */
export function notify(message: string, action?: { label: string; run: () => void }): () => void {
  close();
  const button = html("button", {}, action?.label ?? "Close");
  button.addEventListener("click", () => {
    close();
    action?.run();
  });
  byId("notice", HTMLElement).append(html("span", {}, message), button);
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, startTimer, { once: true, capture: true });
  }
  return () => {
    if (button.isConnected) close();
  };
}
