/** This module creates and finds elements. A string child is always text, never parsed as HTML. */

type Attributes = Record<string, string | number>;
type Child = Node | string;

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Returns the element with this id, and throws unless it exists and is of this kind. */
export function byId<Kind extends Element>(id: string, kind: new () => Kind): Kind {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/**
 * Sets an element's text, unless it is unchanged. Setting the same text again would make a screen
 * reader repeat it.
 */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

function fill<Kind extends Element>(
  element: Kind,
  attributes: Attributes,
  children: Child[],
): Kind {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Finds the button with this id, adds a click handler, and returns the button. */
export function button(id: string, onClick: () => void): HTMLButtonElement {
  const element = byId(id, HTMLButtonElement);
  element.addEventListener("click", onClick);
  return element;
}

/** Finds the input with this id, adds a change handler, and returns the input. */
export function input(id: string, onChange: (element: HTMLInputElement) => void): HTMLInputElement {
  const element = byId(id, HTMLInputElement);
  element.addEventListener(element.type === "range" ? "input" : "change", () => onChange(element));
  return element;
}

/** Creates a button with a label, a click handler and an optional CSS class. */
export function action(label: string, onClick: () => void, style = ""): HTMLButtonElement {
  const element = html("button", { type: "button", class: style }, label);
  element.addEventListener("click", onClick);
  return element;
}

/**
 * Sets a select's options and its chosen value. The options are replaced only if they differ, since
 * replacing them closes the list while the player is using it.
 */
export function setOptions(
  select: HTMLSelectElement,
  options: readonly (readonly [value: string, label: string])[],
  chosen: string,
): void {
  const present = [...select.options].map(({ value, text }) => [value, text]);
  if (JSON.stringify(present) !== JSON.stringify(options)) {
    select.replaceChildren(...options.map(([value, label]) => html("option", { value }, label)));
  }
  if (select.value !== chosen) select.value = chosen;
}
