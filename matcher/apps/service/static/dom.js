// Strings become text nodes. Nothing here, or anywhere in the page, parses markup.

export const byId = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const button = (words, onclick, className = "") => element("button", { onclick, className }, words);
export const faint = (words) => element("small", { className: "faint" }, words);
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${+(100 * share).toFixed(1)}%`;
export const when = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const isWebAddress = (address) => /^https?:\/\//i.test(address ?? "");

export function link(address, ...words) {
  return isWebAddress(address) && element("a", { href: address, target: "_blank", rel: "noreferrer" }, ...words);
}

export function table(headings, rows) {
  const line = (name, cells) => element("tr", {}, ...cells.map((cell) => element(name, {}, ...[cell].flat())));
  const body = element("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return element("table", {}, element("thead", {}, line("th", headings)), body);
}

export function setOptions(select, options, chosen) {
  select.replaceChildren(...options.map(([value, words]) => new Option(words, value, false, value === chosen)));
}

export function onSubmit(id, handle) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

// `action` is the words for a button, and what it does.
export function warn(message, action) {
  byId("alert").hidden = !message;
  byId("alert-words").textContent = message;
  Object.assign(byId("alert-action"), { hidden: !action, textContent: action?.[0], onclick: action?.[1] });
}

export const notices = (lines) => lines.map((words) => element("p", { className: "problem" }, words));
export const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

export function showScreen(id) {
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== id;
  if (!["review", "list", "report"].includes(id)) byId("bar").hidden = true;
}
