/** This module makes the header's links open in a new tab during an online game. */

import { ask } from "../view/question";
import { isPlaying, isWaiting, type Table } from "./table";

export class GuideLinks {
  private readonly links = [...document.querySelectorAll<HTMLAnchorElement>("header a")];
  private timed = false;

  constructor() {
    for (const link of this.links) {
      link.addEventListener("click", (event) => {
        if (!this.timed) return;
        event.preventDefault();
        const question = "Your game goes on in this tab, and so does its clock.";
        ask(question, "Open in a new tab", () => open(link.href, "_blank", "noopener"));
      });
    }
  }

  update(table: Table | null): void {
    const playing = table !== null && isPlaying(table);
    this.timed = playing && table.joined.control !== null;
    for (const link of this.links) {
      link.target = playing || (table && isWaiting(table)) ? "_blank" : "";
      // The links lead to the guide pages. Pass the game's id, so that those pages can link back to
      // the game.
      link.search = table ? `game=${table.joined.game}` : "";
    }
  }
}
