/** This module keeps a scrolling list that has a button for each move of a game. */

import { action } from "./dom";

/**
 * Gives the list `count` buttons, and returns them for the caller to label. The button of the move
 * with the number `shown` is marked and scrolled into view. Only that button is a tab stop, and the
 * arrow keys step from there.
 */
export function showMoveButtons(
  list: HTMLElement,
  count: number,
  shown: number,
  onPress: (number: number) => void,
): HTMLElement[] {
  while (list.children.length > count) list.lastElementChild?.remove();
  while (list.children.length < count) {
    const number = list.children.length + 1;
    list.append(action("", () => onPress(number)));
  }
  const buttons = [...list.querySelectorAll("button")];
  buttons.forEach((button, index) => {
    const isShown = index + 1 === shown;
    if (isShown && button.getAttribute("aria-current") !== "true") {
      // The button has its size only once the caller has labelled it.
      requestAnimationFrame(() => centre(list, button));
    }
    button.tabIndex = isShown || (!shown && !index) ? 0 : -1;
    button.setAttribute("aria-current", String(isShown));
  });
  return buttons;
}

/** Scrolls the list alone. `scrollIntoView` would also scroll the page away from the board. */
function centre(list: HTMLElement, button: HTMLElement): void {
  list.scrollTo({
    top: button.offsetTop - (list.clientHeight - button.offsetHeight) / 2,
    left: button.offsetLeft - (list.clientWidth - button.offsetWidth) / 2,
  });
}
