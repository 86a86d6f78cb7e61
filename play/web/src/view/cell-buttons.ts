/**
 * This module puts an invisible button on every cell, so that screen readers and voice control can
 * use the board.
 */

import type { BoardView } from "./board-view";
import { svg } from "./dom";
import type { Layout } from "./layout";

const CONTENTS = ["black", "white", "empty"];

export class CellButtons {
  private layout?: Layout;
  private buttons: SVGElement[] = [];

  constructor(
    private readonly view: BoardView,
    press: (cell: number) => void,
  ) {
    // Only clicks from assistive technology, whose `detail` is 0, are handled here. A click by
    // mouse or finger has a positive `detail`, and `BoardInput` has already handled it.
    view.overlay.addEventListener("click", ({ detail, target }) => {
      if (detail === 0 && target instanceof SVGElement) press(this.buttons.indexOf(target));
    });
  }

  update(stones: Int8Array): void {
    const { layout, overlay } = this.view;
    if (layout !== this.layout) {
      this.layout = layout;
      this.buttons = layout.points.map(([cx, cy], cell) =>
        svg("circle", { role: "button", cx, cy, r: layout.radii[cell] }),
      );
      overlay.replaceChildren(...this.buttons);
    }
    this.buttons.forEach((button, cell) => {
      const label = `Cell ${layout.board.cellNames[cell]}, ${CONTENTS[stones[cell]]}`;
      if (button.getAttribute("aria-label") !== label) button.setAttribute("aria-label", label);
    });
  }
}
