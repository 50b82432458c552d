// A proposed product: its offers, of which any can be left out, and its fields, which can be corrected.

import { byId, capitalised, element, link } from "./dom.js";
import { price } from "./draw.js";
import { isTyping } from "./keys.js";

const FIELDS = { title: "Title", id: "Id", price: "Price", brand: "Brand", category: "Category", gtin: "Barcode", mpn: "Part number" };
const OF_OFFERS = ["title", "gtin", "mpn", "price"];
const drafts = new Map(); // by subject, so that a refused or undone answer comes back as it was typed
let card, draft, ticks, inputs, onAnswer;

export const proposalPanel = {
  id: "proposal",
  draw([question], _, answer) {
    [card, onAnswer] = [question, answer];
    const name = JSON.stringify([card.subject, card.offers.length]);
    drafts.set(name, (draft = drafts.get(name) ?? { typed: {}, leftOut: [] }));
    ticks = card.offers.map((_, place) => element("input", { type: "checkbox", checked: !draft.leftOut.includes(place), onchange: () => tickAlike(place) }));
    inputs = Object.keys(FIELDS).map((name) => element("input", { name, dir: "auto", oninput: ({ target }) => (draft.typed[name] = target.value) }));
    const notes = [...card.attributes.map((pair) => pair.join(": ")), ...card.reasons.map(capitalised)];
    byId("proposal-offers").replaceChildren(...card.offers.map(offerRow));
    byId("proposal-fields").replaceChildren(...inputs.map((input) => element("label", {}, FIELDS[input.name], input)));
    byId("proposal-notes").replaceChildren(...notes.map((words) => element("li", {}, words)));
    fill();
    return card;
  },
  yes() {
    const fields = Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
    onAnswer({ value: JSON.stringify({ fields, left_out: draft.leftOut }) }, `Added: ${fields.title}`);
  },
  no: () => onAnswer({ value: "" }, `Not added: ${card.fields.title}`),
  actionOf({ key, target }) {
    if (isTyping(target)) return ["Enter", "Escape"].includes(key) ? () => target.blur() : null;
    return /^[1-9]$/.test(key) ? () => ticks[key - 1]?.click() : null;
  },
};

function offerRow(offer, place) {
  const about = element("small", {}, [offer.seller, offer.gtin, offer.mpn].filter(Boolean).join(" · "), " ", link(offer.link, "↗"));
  return element(
    "div",
    { className: "tick-row" },
    element("label", {}, element("kbd", {}, place < 9 ? String(place + 1) : " "), Object.assign(ticks[place], { ariaLabel: offer.title })),
    element("span", {}, element("span", { className: "title", dir: "auto" }, offer.title), about),
    element("span", { className: "price" }, price(offer)),
  );
}

// An answer holds for all offers with one text.
function tickAlike(place) {
  card.offers.forEach(({ text }, other) => text === card.offers[place].text && (ticks[other].checked = ticks[place].checked));
  fill();
}

// What the person has not typed comes from the ticked offers alone.
function fill() {
  draft.leftOut = ticks.flatMap(({ checked }, place) => (checked ? [] : [place]));
  const kept = card.offers.filter((_, place) => ticks[place].checked);
  for (const input of inputs) {
    const { name } = input;
    const isTheirs = draft.leftOut.length && OF_OFFERS.includes(name);
    input.value = draft.typed[name] ?? (isTheirs ? (kept.find((offer) => offer[name])?.[name] ?? "") : card.fields[name]);
  }
}
