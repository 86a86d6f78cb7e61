/**
 * This module makes a double click or double tap act on one control only.
 *
 * The first click can bring another control under the pointer, such as a dialog's button. That
 * control does not get the second click. If it is a button, it also stays hidden until the time for
 * a double click has passed or the pointer has moved away.
 */

import { distance, type Point } from "../boards/plane";

/**
 * The longest gap between the clicks of a double click. It is a little over the usual system
 * setting.
 */
export const DOUBLE_MS = 600;
/**
 * The distance in pixels within which two presses count as the same place. A finger is less exact
 * than a mouse.
 */
const SLOP = { mouse: 6, touch: 24 };
const CONTROLS = "button, a, label, input, select, summary, #board";

interface Press {
  readonly at: Point;
  readonly slop: number;
  readonly control: Element | null;
  readonly until: number;
}

export function guardAgainstDoubleClicks(): void {
  let last: Press | null = null;
  let pressed: Element | null = null;
  let ignoringPress = false;
  const hidden = new Map<Element, Animation>();

  const controlOf = (target: unknown): Element | null =>
    target instanceof Element ? target.closest(CONTROLS) : null;
  const pointOf = ({ clientX, clientY }: PointerEvent): Point => [clientX, clientY];
  const listen = <Type extends keyof WindowEventMap>(
    type: Type,
    listener: (event: WindowEventMap[Type]) => void,
  ): void => addEventListener(type, listener, { capture: true });

  function swallow(event: Event): void {
    event.stopPropagation();
    event.preventDefault();
  }

  function forget(): void {
    last = null;
    for (const animation of hidden.values()) animation.cancel();
    hidden.clear();
  }

  function hideNewButton(): void {
    const left = last ? last.until - performance.now() : 0;
    if (!last || left <= 0) return;
    const control = controlOf(document.elementFromPoint(...last.at));
    if (control instanceof HTMLButtonElement && control !== last.control && !hidden.has(control)) {
      const animation = control.animate({ visibility: ["hidden", "hidden"] }, left);
      animation.onfinish = forget;
      hidden.set(control, animation);
    }
  }

  listen("pointerdown", (event) => {
    pressed = controlOf(event.target);
    const repeats =
      last && performance.now() < last.until && distance(pointOf(event), last.at) <= last.slop;
    ignoringPress = !!repeats && pressed !== last?.control;
    if (ignoringPress) swallow(event);
    else forget();
  });
  listen("pointerup", (event) => {
    if (ignoringPress) {
      swallow(event);
      return;
    }
    const slop = event.pointerType === "mouse" ? SLOP.mouse : SLOP.touch;
    const until = performance.now() + DOUBLE_MS;
    last = pressed && { at: pointOf(event), slop, control: pressed, until };
  });
  listen("click", (event) => {
    if (ignoringPress && event.detail) swallow(event); // A keyboard click has a `detail` of 0.
  });
  listen("pointermove", (event) => {
    if (last && distance(pointOf(event), last.at) > last.slop) forget();
  });
  // Holding Enter down would press one button, and then the next button that takes the focus.
  listen("keydown", (event) => {
    if (event.repeat && event.key === "Enter") swallow(event);
    else forget();
  });
  listen("scroll", hideNewButton);
  new MutationObserver(hideNewButton).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["hidden", "open", "class"],
  });
}
