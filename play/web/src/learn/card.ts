/**
 * This module sets up the buttons that open and close a lesson's card. A lesson is a review, the
 * analysis board or a puzzle, and its card is the panel that holds its controls. The button that
 * opens the card is on the Learn tab.
 */

import type { Lesson } from "../scene";
import type { Table } from "../table";
import { button, byId } from "../view/dom";

/**
 * Sets up a lesson's card, and returns the button that opens it. `lesson` returns this card's
 * lesson while it is open, and null otherwise.
 */
export function mountCard(
  table: Table,
  name: string,
  lesson: () => Lesson | null,
  open: () => void,
  close = (): void => table.setLesson(null),
): HTMLButtonElement {
  const card = byId(`${name}-card`, HTMLElement);
  const opener = button(`open-${name}`, () => (lesson() ? close() : open()));
  button(`close-${name}`, () => {
    close();
    if (!table.lesson) opener.focus({ preventScroll: true });
  });
  table.listen(() => {
    const [shown, wanted] = [!card.hidden, lesson() !== null];
    card.hidden = !wanted;
    opener.disabled = table.remote !== null;
    opener.setAttribute("aria-pressed", String(wanted));
    if (shown || !wanted) return;
    // Scroll up to the card. It is next to the board, which on a phone is far above the button.
    card.focus({ preventScroll: true });
    scrollTo({ top: 0 });
  });
  return opener;
}
