/** This module copies a link from its text field to the clipboard. */

import { notify } from "./notice";

export async function copyLink(field: HTMLInputElement): Promise<void> {
  let copied = true;
  try {
    await navigator.clipboard.writeText(field.value);
  } catch {
    field.focus();
    field.select();
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- the only way on plain HTTP
    copied = document.execCommand("copy");
  }
  notify(copied ? "The link is copied." : "The link is selected: copy it from there.");
}
