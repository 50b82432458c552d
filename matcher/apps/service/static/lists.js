// Long tables, a page at a time, and among them the offers with one decision.

import { drawCounts, filesInView, showBar } from "./bar.js";
import { byId, element, faint, number, onSubmit, setOptions, showScreen, table } from "./dom.js";
import { chanceWords, picture, price } from "./draw.js";
import { request } from "./http.js";
import { flush } from "./outbox.js";
import { address, here, offerAlone, session, stillOpen, to } from "./session.js";

const TYPING_PAUSE = 200; // milliseconds
const FILTERS = { words: "list-words", lowest: "lowest", highest: "highest" };
const CONTROLS = ["list-words", "offer-filters", "price-filters"];
let load, typingTimer;
let loads = 0;

// `loader(offset)` gives the reply, its table, and the words for an empty one. `controls` are those that it uses.
export function openList(loader, controls = []) {
  load = loader;
  for (const id of CONTROLS) byId(id).hidden = !controls.includes(id);
  for (const [name, id] of Object.entries(FILTERS)) byId(id).value = here()[name] ?? "";
  for (const id of ["rows", "list-notes", "list-actions", "list-range"]) byId(id).replaceChildren();
  showScreen("list");
  refresh();
}

// Runs a change, and shows the list as it then stands.
export const changing = (work) => async () => {
  try {
    await work();
    session.stored = await request("GET", "files");
  } catch (error) {
    session.onFailure(error);
  }
  refresh();
};

export async function refresh() {
  const [isOpen, own, offset] = [stillOpen(), ++loads, Number(here().offset ?? 0)];
  try {
    await flush();
    const [{ total = 0, page }, drawn, nothing = "Nothing fits."] = await load(offset);
    if (!isOpen() || own !== loads) return;
    if (offset && offset >= total) return filter({ offset: Math.max(offset - page, 0) });
    byId("rows").replaceChildren(total ? drawn : element("p", { className: "faint" }, nothing));
    byId("list-range").textContent = total ? `${number(offset + 1)}–${number(Math.min(offset + page, total))} of ${number(total)}` : "";
    Object.assign(byId("previous"), { disabled: !offset, onclick: () => filter({ offset: Math.max(offset - page, 0) }) });
    Object.assign(byId("next"), { disabled: offset + page >= total, onclick: () => filter({ offset: offset + page }) });
  } catch (error) {
    if (isOpen()) session.onFailure(error);
  }
}

// The filters are in the address, so that they are still set after an answer was changed.
export function filter(changes) {
  byId("rows").scrollTop = 0;
  history.replaceState(null, "", address({ ...here(), offset: undefined, ...changes }));
  refresh();
}

export function showList() {
  const sellers = filesInView().flatMap((file) => file.sellers);
  const options = sellers.map((name, place) => [String(place), name || "No seller"]);
  setOptions(byId("list-seller"), [["all", "All sellers"], ...options], String(sellers.indexOf(here().seller)));
  byId("list-seller").onchange = ({ target }) => filter({ seller: sellers[target.value] });
  showBar({ hasCounts: true, hasFile: true });
  openList(async (offset) => {
    const { decision, feed, seller, words, lowest, highest } = here();
    const range = { lowest: (lowest || 0) / 100, highest: (highest || 100) / 100 };
    const listed = await request("GET", "offers", { query: { decision, feed, seller, words, offset, ...range } });
    drawCounts(listed.counts);
    const headings = ["Offer", decision === "match" ? "Product" : "Best candidate", "Probability", ""];
    return [listed, table(headings, listed.rows.map(offerRow))];
  }, ["list-words", "offer-filters"]);
}

export function described(record, ...facts) {
  const title = element("span", { dir: "auto" }, record.title);
  return [picture(record), title, faint([...facts, record.id, price(record)].filter(Boolean).join(" · "))];
}

function offerRow({ subject, offer, product, probability, reviewer }) {
  const change = to(offerAlone(subject), "Change");
  const sureness = reviewer ? `Answered by ${reviewer}` : chanceWords(probability);
  return [described(offer, offer.seller), product ? described(product) : "", sureness, change];
}

onSubmit("filters", () => {});
for (const id of Object.values(FILTERS)) {
  byId(id).oninput = () => {
    clearTimeout(typingTimer);
    const isOpen = stillOpen();
    const values = () => Object.entries(FILTERS).map(([name, field]) => [name, byId(field).value.trim() || undefined]);
    typingTimer = setTimeout(() => isOpen() && filter(Object.fromEntries(values())), TYPING_PAUSE);
  };
}
