/** This module lets keys press buttons, wherever the focus is. */

/**
 * Makes each key press its button, unless the key is meant for a field or a dialog. A key is named
 * as in `KeyboardEvent.key`, and "Control+" before it stands for either Ctrl or ⌘.
 */
export function addShortcuts(buttons: Partial<Record<string, HTMLButtonElement>>): void {
  addEventListener("keydown", (event) => {
    const { target, key, ctrlKey, metaKey, altKey, shiftKey } = event;
    const command = ctrlKey || metaKey;
    const pressed = buttons[command ? `Control+${key.toLowerCase()}` : key];
    const fields = command
      ? "input[type=text], input:not([type]), textarea"
      : "input:not([type=checkbox]), select, textarea";
    const typing = target instanceof Element && target.matches(fields);
    const barred = document.querySelector("dialog") ?? pressed?.closest("fieldset:disabled");
    if (!pressed || typing || altKey || shiftKey || event.defaultPrevented || barred) return;
    event.preventDefault();
    pressed.click();
  });
}
