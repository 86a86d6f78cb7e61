/** This module turns mouse, touch and keyboard input into a choice of cell. */

import { distance, minus, type Point } from "../boards/plane";
import type { Colour } from "../rules";
import type { BoardView } from "./board-view";
import { ARROWS, centralCell, stepCursor } from "./cursor";
import { UNIT } from "./layout";
import { DOUBLE_MS } from "./double-click-guard";
import { Zoom } from "./zoom";

// These three lengths are in screen pixels.
const SMALLEST_TOUCH = 24; // If cells are closer than this, the first tap only zooms in.
const ZOOMED_CELL = 44; // the distance between cells after zooming in
const TAP_SLOP = 10; // how far a finger may move before a tap becomes a drag

/** Keys that are typed within this time of each other spell one cell's name. */
const TYPING_MS = 1500;

/** An offer says which cells the user may choose at present, and what choosing one does. */
export interface Offer {
  /** The colour of the stone to preview, if any. */
  readonly colour: Colour | null;
  allows(cell: number): boolean;
  /** Chooses a cell. Returns true if the choice is final, and false if it awaits confirmation. */
  choose(cell: number): boolean;
}

export class BoardInput {
  private offer?: Offer;
  private readonly zoom: Zoom;
  private cell: number | null = null;
  private byKeys = false;
  /** The arrow key that is being repeated, and the cell where its run of presses began. */
  private run = { key: "", from: 0 };
  private typed = { text: "", at: 0 };
  private press: { start: Point; last: Point; dragged: boolean } | null = null;
  /** The last cell chosen, and when. It is forgotten once the pointer or the cursor moves away. */
  private chosen: { cell: number; at: number } | null = null;
  private board;

  constructor(
    private readonly frame: HTMLElement,
    private readonly view: BoardView,
    /** Receives the cell that is pointed at, and whether the keyboard led there. */
    private readonly onPoint: (cell: number | null, byKeys: boolean) => void,
  ) {
    this.zoom = new Zoom(frame, view.element);
    this.board = view.layout.board;
    frame.addEventListener("pointerdown", (event) => this.down(event));
    frame.addEventListener("pointermove", (event) => this.move(event));
    frame.addEventListener("pointerup", (event) => this.up(event));
    frame.addEventListener("pointercancel", () => (this.press = null));
    frame.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") this.point(null);
    });
    frame.addEventListener("keydown", (event) => this.key(event));
    frame.addEventListener("focus", () => {
      if (frame.matches(":focus-visible")) this.point(this.cell ?? centralCell(this.board), true);
    });
    frame.addEventListener("blur", () => this.point(null));
  }

  /** Sets what may be played. Call it after each redraw. */
  update(offer?: Offer): void {
    this.offer = offer;
    if (this.board !== this.view.layout.board) {
      this.board = this.view.layout.board;
      this.run.key = "";
      this.zoomOut();
    }
    this.preview();
  }

  /**
   * Chooses a cell if the offer allows it. The second click of a double click is ignored. Under the
   * pie rule, it could otherwise play the swap and take the stone that the first click placed.
   */
  choose(cell: number | null): void {
    const at = performance.now();
    if (cell === null || (cell === this.chosen?.cell && at - this.chosen.at < DOUBLE_MS)) return;
    if (!this.offer?.allows(cell) || !this.offer.choose(cell)) return;
    if (this.zoom.active) this.zoomOut();
    this.chosen = { cell, at };
  }

  zoomOut(): void {
    this.zoom.leave();
    this.point(null);
  }

  private down(event: PointerEvent): void {
    const start: Point = [event.clientX, event.clientY];
    const plain = event.isPrimary && event.button === 0;
    this.press = plain ? { start, last: start, dragged: false } : null;
  }

  private move(event: PointerEvent): void {
    const at: Point = [event.clientX, event.clientY];
    if (event.pointerType !== "touch") {
      const cell = this.view.cellAtScreen(at);
      if (cell !== this.cell) this.point(cell);
    } else if (this.press) {
      this.press.dragged ||= distance(at, this.press.start) > TAP_SLOP;
      if (this.press.dragged && this.zoom.active) this.zoom.pan(minus(at, this.press.last));
      this.press.last = at;
    }
  }

  private up(event: PointerEvent): void {
    const { press } = this;
    this.press = null;
    if (!press || press.dragged) return;
    const cell = this.view.cellAtScreen(press.start);
    const spacing = this.view.scale * UNIT * (visualViewport?.scale ?? 1);
    if (event.pointerType !== "touch") {
      // Sliding off a cell before letting go cancels the click.
      if (cell === this.view.cellAtScreen([event.clientX, event.clientY])) this.choose(cell);
    } else if (cell !== null && !this.zoom.active && spacing < SMALLEST_TOUCH) {
      this.zoom.enter(press.start, ZOOMED_CELL / spacing);
      this.point(cell);
    } else {
      if (cell === null || !this.offer?.allows(cell)) this.zoomOut();
      this.choose(cell);
    }
  }

  private key(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key, timeStamp } = event;
    const arrow = ARROWS[key];
    let text = "";
    if (arrow) {
      const cell = this.cell ?? centralCell(this.board);
      if (this.run.key !== key) this.run = { key, from: cell };
      this.point(stepCursor(this.view.layout, cell, arrow, this.run.from), true);
    } else if (/^[a-z0-9]$/i.test(key)) {
      text = (timeStamp - this.typed.at < TYPING_MS ? this.typed.text : "") + key.toLowerCase();
      const named = this.board.cellNames.indexOf(text);
      this.run.key = "";
      this.point(named < 0 ? null : named, true);
    } else if (key === "Enter" || key === " ") {
      this.choose(this.cell);
    } else if (key === "Escape") {
      this.zoomOut();
    } else {
      return;
    }
    this.typed = { text, at: timeStamp };
    event.preventDefault();
  }

  private point(cell: number | null, byKeys = false): void {
    if (cell !== this.chosen?.cell) this.chosen = null;
    [this.cell, this.byKeys] = [cell, byKeys];
    this.preview();
    this.onPoint(cell, byKeys);
  }

  private preview(): void {
    const offer = this.cell !== null && this.offer?.allows(this.cell) ? this.offer : null;
    this.view.point(this.cell, offer?.colour ?? null, this.byKeys);
    this.frame.classList.toggle("playable", offer !== null);
  }
}
