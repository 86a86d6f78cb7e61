/** This module keeps the keyboard's place when the control that has the focus goes away. */

const GONE = ":disabled, [hidden]";

/**
 * If the focused control has just been disabled or hidden, moves the focus to the card around it,
 * or else to the board. Another button would not do, since a second Enter would press it.
 */
export function rescueFocus(): void {
  const focused = document.activeElement;
  if (!focused?.closest(GONE)) return;
  let heir = focused.parentElement;
  while (heir && (!heir.hasAttribute("tabindex") || heir.closest(GONE))) heir = heir.parentElement;
  (heir ?? document.getElementById("board"))?.focus({ preventScroll: true });
}
