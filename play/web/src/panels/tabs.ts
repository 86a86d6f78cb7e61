/** This module sets up the tab strip, with the arrow keys that its ARIA role calls for. */

import { byId } from "../view/dom";

/** If `folded` is true, no tab's panel is shown until the user chooses one. */
export function mountTabs(folded: boolean): void {
  const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];
  const select = (tab: HTMLElement | null): void => {
    for (const other of tabs) {
      other.setAttribute("aria-selected", String(other === tab));
      other.tabIndex = other === (tab ?? tabs[0]) ? 0 : -1;
      byId(other.getAttribute("aria-controls") ?? "", HTMLElement).hidden = other !== tab;
    }
  };
  if (folded) select(null);
  tabs.forEach((tab, index) => {
    tab.addEventListener("click", () => select(tab));
    tab.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const next = tabs[(index + step + tabs.length) % tabs.length];
      next.focus();
      next.click();
    });
  });
}
