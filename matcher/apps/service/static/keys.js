// The keyboard at a queue. A panel says what its own keys do.

import { byId } from "./dom.js";

const BUTTONS = { y: "yes", n: "no", s: "skip", u: "undo" };
const OF_MENUS = ["ArrowUp", "ArrowDown", " "];

export const isTyping = (target) => target.matches("input:not([type=checkbox])");

// `whenShown` runs its argument once there is a question for it.
export function bindKeys(currentPanel, whenShown) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isOthers = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
    if (byId("review").hidden || isOthers || (target.matches("select") && OF_MENUS.includes(key))) return;
    if (key === "Enter" && target.matches("a:not([aria-current]), button")) return;
    const button = !isTyping(target) && byId(BUTTONS[key.toLowerCase()]);
    const action = currentPanel().actionOf(event);
    if (!action && (!button || button.hidden)) return;
    event.preventDefault();
    if (event.repeat && !key.startsWith("Arrow")) return; // a held key must not answer offer after offer
    if (action) whenShown(action);
    else button.click();
  });
}
