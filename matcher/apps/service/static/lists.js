// Tables to read and search: the offers with one decision, and the prices.

import { drawCounts, filesInView, showBar } from "./bar.js";
import { byId, element, faint, link, number, onSubmit, setOptions, showScreen, table } from "./dom.js";
import { chanceWords, picture, price } from "./draw.js";
import { request } from "./http.js";
import { flush } from "./outbox.js";
import { address, here, session, stillOpen } from "./session.js";

const TYPING_PAUSE = 200; // milliseconds
const FILTERS = { words: "list-words", lowest: "lowest", highest: "highest" };
let load, typingTimer;
let loads = 0;

function open(loader, hasOffers) {
  load = loader;
  byId("offer-filters").hidden = !hasOffers;
  byId("price-downloads").hidden = hasOffers;
  for (const [name, id] of Object.entries(FILTERS)) byId(id).value = here()[name] ?? "";
  byId("rows").replaceChildren();
  showScreen("list");
  refresh();
}

async function refresh() {
  const [isOpen, own, offset] = [stillOpen(), ++loads, Number(here().offset ?? 0)];
  try {
    await flush();
    const [{ total, page }, drawn] = await load(offset);
    if (!isOpen() || own !== loads) return;
    if (offset && offset >= total) return filter({ offset: Math.max(offset - page, 0) });
    byId("rows").replaceChildren(total ? drawn : element("p", { className: "faint" }, "Nothing fits."));
    byId("list-range").textContent = total ? `${number(offset + 1)}–${number(Math.min(offset + page, total))} of ${number(total)}` : "";
    Object.assign(byId("previous"), { disabled: !offset, onclick: () => filter({ offset: Math.max(offset - page, 0) }) });
    Object.assign(byId("next"), { disabled: offset + page >= total, onclick: () => filter({ offset: offset + page }) });
  } catch (error) {
    if (isOpen()) session.onFailure(error);
  }
}

// The filters are in the address, so that they are still set after an answer was changed.
function filter(changes) {
  history.replaceState(null, "", address({ ...here(), offset: undefined, ...changes }));
  refresh();
}

export function showList() {
  const sellers = filesInView().flatMap((file) => file.sellers);
  const options = sellers.map((name, place) => [String(place), name || "No seller"]);
  setOptions(byId("list-seller"), [["all", "All sellers"], ...options], String(sellers.indexOf(here().seller)));
  byId("list-seller").onchange = ({ target }) => filter({ seller: sellers[target.value] });
  showBar({ hasCounts: true, hasFile: true });
  open(async (offset) => {
    const { decision, feed, seller, words, lowest, highest } = here();
    const range = { lowest: (lowest || 0) / 100, highest: (highest || 100) / 100 };
    const listed = await request("GET", "offers", { query: { decision, feed, seller, words, offset, ...range } });
    drawCounts(listed.counts);
    const headings = ["Offer", decision === "match" ? "Product" : "Best candidate", "Probability", ""];
    return [listed, table(headings, listed.rows.map(offerRow))];
  }, true);
}

function described(record, ...facts) {
  const title = element("span", { dir: "auto" }, record.title);
  return [picture(record), title, faint([...facts, record.id, price(record)].filter(Boolean).join(" · "))];
}

function offerRow({ subject, offer, product, probability, reviewer }) {
  const change = element("a", { href: address({ view: "offers", feed: here().feed, subject, back: location.hash.slice(1) }) }, "Change");
  const sureness = reviewer ? `Answered by ${reviewer}` : chanceWords(probability);
  return [described(offer, offer.seller), product ? described(product) : "", sureness, change];
}

export function showPrices() {
  byId("bar").hidden = true;
  open(async (offset) => {
    const listed = await request("GET", "prices", { query: { words: here().words, offset } });
    const priceRow = (row) => [
      [row.title, faint(row.id)],
      `${row.price} ${row.price && row.currency}`,
      ...listed.sellers.map(([name, linked]) => link(row[linked], row[name] || "Offer") || row[name]),
      [row.lowest, faint(row.lowest_seller)],
      row.gap_percent && element("span", { className: row.gap > 0 ? "far" : "" }, `${row.gap > 0 ? "+" : ""}${row.gap_percent}%`),
    ];
    const headings = ["Product", "Our price", ...listed.sellers.map(([name]) => name), "Lowest", "Our gap"];
    return [listed, table(headings, listed.rows.map(priceRow))];
  }, false);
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
