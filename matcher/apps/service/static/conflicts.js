// Answers that were not saved. Each stays on the page, through a reload too, until it is dealt with.

import { button, byId, element } from "./dom.js";
import { newKey, send } from "./outbox.js";
import { go, offerAlone } from "./session.js";

const open = new Set();
const remember = () => sessionStorage.setItem("conflicts", JSON.stringify([...open]));

export function showConflict(action, conflict) {
  const { words, seen, subject } = conflict;
  const kept = [action, conflict];
  open.add(kept);
  remember();
  const closing = (work) => () => {
    line.remove();
    open.delete(kept);
    remember();
    work?.();
  };
  const replace = () => send({ ...action, body: { ...action.body, key: newKey(), seen } });
  const line = element(
    "div",
    { className: "alert" },
    element("span", {}, `${words} Your answer was not saved${action.queue === "products" ? "" : ` (${action.words})`}.`),
    seen && button("Replace it with mine", closing(replace)),
    subject && button("Open the offer", closing(() => go({ ...offerAlone(subject), feed: undefined }))),
    Object.assign(button("×", closing(), "close"), { ariaLabel: "Close this message" }),
  );
  byId("conflicts").append(line);
}

for (const kept of JSON.parse(sessionStorage.getItem("conflicts") ?? "[]")) showConflict(...kept);
