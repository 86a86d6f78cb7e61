/**
 * Makes a double click or tap count for one control only. Whatever its first half brings under the
 * pointer does not get the second half, and a button stays unseen until the moment has passed.
 */

import { distance, type Point } from "../boards/plane";

/** A little over the usual limit for a double click. */
export const DOUBLE_MS = 600;
/** In pixels; a finger comes down less exactly than a mouse stays put. */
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
  let slipped = false;
  const veils = new Map<Element, Animation>();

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
    for (const veil of veils.values()) veil.cancel();
    veils.clear();
  }

  function veilNewcomer(): void {
    const left = last ? last.until - performance.now() : 0;
    if (!last || left <= 0) return;
    const control = controlOf(document.elementFromPoint(...last.at));
    if (control instanceof HTMLButtonElement && control !== last.control && !veils.has(control)) {
      const veil = control.animate({ visibility: ["hidden", "hidden"] }, left);
      veil.onfinish = forget;
      veils.set(control, veil);
    }
  }

  listen("pointerdown", (event) => {
    pressed = controlOf(event.target);
    const repeats =
      last && performance.now() < last.until && distance(pointOf(event), last.at) <= last.slop;
    slipped = !!repeats && pressed !== last?.control;
    if (slipped) swallow(event);
    else forget();
  });
  listen("pointerup", (event) => {
    if (slipped) {
      swallow(event);
      return;
    }
    const slop = event.pointerType === "mouse" ? SLOP.mouse : SLOP.touch;
    const until = performance.now() + DOUBLE_MS;
    last = pressed && { at: pointOf(event), slop, control: pressed, until };
  });
  listen("click", (event) => {
    if (slipped && event.detail) swallow(event); // a click by the keyboard has no count
  });
  listen("pointermove", (event) => {
    if (last && distance(pointOf(event), last.at) > last.slop) forget();
  });
  // A key that is held down would press one button, and then the next that takes the focus.
  listen("keydown", (event) => {
    if (event.repeat && event.key === "Enter") swallow(event);
    else forget();
  });
  listen("scroll", veilNewcomer);
  new MutationObserver(veilNewcomer).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["hidden", "open", "class"],
  });
}
