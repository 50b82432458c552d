// Answers that were not saved. Each stays on the page until it is dealt with.

import { button, byId, element } from "./dom.js";
import { newKey, send } from "./outbox.js";
import { go, offerAlone } from "./session.js";

export function showConflict(action, { words, seen, subject }) {
  const closing = (work) => () => {
    line.remove();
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
