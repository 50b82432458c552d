// Strings become text nodes. Nothing here, or anywhere in the page, parses markup.

export const byId = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function warn(message) {
  Object.assign(byId("alert"), { textContent: message, hidden: !message });
  if (message) scrollTo(0, 0);
}

export function showScreen(id) {
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== id;
  byId("downloads").hidden = byId("new-file").hidden = id !== "review";
}
