/** This module magnifies an element about a point, inside a parent that clips it. */

import { minus, type Point, times } from "../boards/plane";

export class Zoom {
  private factor = 1;
  /** The point that stays still, in pixels from the parent's top left corner. */
  private origin: Point = [0, 0];

  constructor(
    private readonly parent: HTMLElement,
    private readonly element: SVGElement,
  ) {}

  get active(): boolean {
    return this.factor > 1;
  }

  /**
   * Zooms in about a point on the screen. What lies under the finger stays under it, so a second
   * tap there finds the same cell.
   */
  enter(screen: Point, factor: number): void {
    const { x, y } = this.parent.getBoundingClientRect();
    this.apply(factor, minus(screen, [x, y]));
  }

  pan(by: Point): void {
    this.apply(this.factor, minus(this.origin, times(by, 1 / (this.factor - 1))));
  }

  leave(): void {
    if (this.active) this.apply(1, this.origin);
  }

  private apply(factor: number, [x, y]: Point): void {
    const clamp = (value: number, most: number): number => Math.max(0, Math.min(value, most));
    this.factor = factor;
    this.origin = [clamp(x, this.parent.clientWidth), clamp(y, this.parent.clientHeight)];
    this.element.style.transformOrigin = `${this.origin[0]}px ${this.origin[1]}px`;
    this.element.style.scale = String(factor);
    this.parent.classList.toggle("zoomed", this.active);
  }
}
