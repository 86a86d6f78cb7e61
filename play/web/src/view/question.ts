/** This module asks for confirmation before a step that cannot be undone. */

import { action, html } from "./dom";

/**
 * Shows a modal question, and returns a function that closes it. The focus starts on Cancel, so
 * that a second Enter does no harm.
 */
export function ask(question: string, label: string, onYes: () => void): () => void {
  const dialog = html("dialog", { class: "card", "aria-label": question });
  const close = (): void => {
    dialog.close();
    dialog.remove();
  };
  const agree = (): void => {
    close();
    onYes();
  };
  const answers = html(
    "div",
    { class: "row" },
    action("Cancel", close),
    action(label, agree, "primary"),
  );
  dialog.append(html("p", {}, question), answers);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return close;
}
