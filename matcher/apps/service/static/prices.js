// Prices: what the latest feeds changed, the table, and one product.

import { drawCounts, showBar } from "./bar.js";
import { priceLines } from "./chart.js";
import { button, byId, capitalised, counted, element, faint, link, notices, number, setOptions, showScreen, table } from "./dom.js";
import { factsOf, price } from "./draw.js";
import { request } from "./http.js";
import { filter, openList } from "./lists.js";
import { flush } from "./outbox.js";
import { go, here, offerAlone, session, stillOpen, to } from "./session.js";

const MENUS = { seller: "All sellers", brand: "All brands", category: "All categories" };
const PARTS = { undercutting: "Now undercut us", moved: "Changed their price", new: "New or back", gone: "Gone or sold out" };

const toProduct = ({ id, title }) => to({ view: "product", id, feed: here().feed }, title);
const signed = (percent) => `${percent > 0 ? "+" : ""}${percent}%`;
const gapOf = (percent) => element("span", { className: percent > 0 ? "far" : "" }, signed(percent));
const carded = (content) => element("div", { className: "card table" }, content);

async function showReport(path, query, draw) {
  const isOpen = stillOpen();
  byId("report").replaceChildren();
  showScreen("report");
  try {
    await flush();
    const reply = await request("GET", path, { query });
    if (isOpen()) byId("report").replaceChildren(...draw(reply).filter(Boolean));
  } catch (error) {
    if (isOpen()) session.onFailure(error);
  }
}

export function showNews() {
  const { feed } = here();
  showBar({ hasCounts: true, hasFile: true });
  showReport("news", { feed }, ({ parts, is_first: isFirst, warnings, counts }) => {
    drawCounts(counts);
    const open = here().part ?? Object.keys(PARTS).find((name) => parts[name].total) ?? "undercutting";
    const tile = ([part, words]) => {
      const node = to({ view: "news", feed, part }, element("strong", {}, number(parts[part].total)), words);
      return Object.assign(node, { className: "card tile", ariaCurrent: part === open ? "page" : null });
    };
    const { total, rows } = parts[open] ?? parts.undercutting;
    const waiting = session.stored.uploads.filter(({ stage }) => stage === "preview");
    const next = ({ name, sheets_left: sheets }) => (sheets ? `the sheet '${sheets[0]}' of ${name}` : name);
    const headings = ["Offer", "Our product", "Before", "Now", "Our price", "Our gap"];
    return [
      ...waiting.map((one) => element("p", { className: "problem" }, `Still to be matched: ${next(one)}. `, to({ view: "upload", id: one.id }, "Go on with it"))),
      element("div", { className: "heading" },
        element("h1", {}, isFirst ? "What the first feed shows" : "What changed since the last feed"),
        counts.review > 0 && button(`Review ${counted(counts.review, "offer")}`, () => go({ view: "products", feed }), "primary")),
      element("div", { className: "tiles" }, ...Object.entries(PARTS).map(tile)),
      ...notices([...notesOf(feed), ...warnings]),
      carded(total ? table(headings, rows.map(eventRow)) : element("p", { className: "faint" }, "There are none.")),
      total > rows.length && element("p", { className: "faint more" }, `These are the first ${rows.length} of ${number(total)}.`),
    ];
  });
}

function notesOf(feed) {
  const stored = JSON.parse(sessionStorage.getItem("notes") ?? "{}");
  return stored.feed === feed ? (stored.notes ?? []).map((note) => `${capitalised(note)}.`) : [];
}

function eventRow(event) {
  const { product, currency, gap } = event;
  const state = { gone: "Gone", "sold out": "Sold out" }[event.event];
  const unmatched = event.decision === "review" ? "Waiting for review" : "No product";
  return [
    [link(event.link, event.title) || element("span", { dir: "auto" }, event.title), faint(event.seller)],
    product ? [toProduct(product), faint(product.id)] : faint(unmatched),
    price({ price: event.previous_price, currency }),
    state ?? price(event),
    product ? price(product) : "",
    gap === null || state ? "" : gapOf(+(100 * gap).toFixed(1)),
  ];
}

export function showPrices() {
  showBar();
  byId("undercut").checked = Boolean(here().undercut);
  openList(async (offset) => {
    const { words, seller, brand, category, undercut, sort, falling } = here();
    const listed = await request("GET", "prices", { query: { words, seller, brand, category, undercut, sort, falling, offset } });
    for (const [name, all] of Object.entries(MENUS)) {
      const values = listed.menus[name];
      const options = values.map((value, place) => [String(place), value || "No seller"]);
      setOptions(byId(`price-${name}`), [["all", all], ...options], String(values.indexOf(here()[name])));
      Object.assign(byId(`price-${name}`), { hidden: !values.length, onchange: ({ target }) => filter({ [name]: values[target.value] }) });
    }
    byId("list-notes").replaceChildren(...notices(listed.warnings));
    const priceRow = (one) => [
      [toProduct(one), faint(one.id)],
      `${one.price} ${one.price && one.currency}`,
      ...listed.columns.map(([name, linked]) => link(one[linked], one[name] || "Offer") || one[name]),
      [one.lowest, faint(one.lowest_seller)],
      one.gap_percent && gapOf(one.gap_percent),
    ];
    const headings = [["title", "Product"], ["price", "Our price"], ...listed.columns.map(([name]) => [name, name]), ["lowest", "Lowest"], ["gap_percent", "Our gap"]];
    return [listed, table(headings.map(sorter), listed.rows.map(priceRow))];
  }, ["list-words", "price-filters"]);
}

function sorter([column, words]) {
  const { sort, falling } = here();
  const isFalling = sort === column ? !falling : column === "gap_percent";
  const arrow = sort === column ? (falling ? " ↓" : " ↑") : "";
  return button(words + arrow, () => filter({ sort: column, falling: isFalling || undefined }), "sorter");
}

export function showProduct() {
  showBar();
  showReport("prices/product", { id: here().id }, ({ product, lines, offers, waiting }) => {
    const offerRow = (one) => [
      [link(one.link, one.title) || element("span", { dir: "auto" }, one.title), faint(one.seller + (one.quantity > 1 ? ` · pack of ${one.quantity}` : ""))],
      one.price,
      to({ ...offerAlone(one.subject), feed: undefined }, "Wrong match?"),
    ];
    const nobody = element("p", { className: "faint" }, "No offer is matched to it.");
    const listed = carded(offers.length ? table(["Offer", "Price", ""], offers.map(offerRow)) : nobody);
    const facts = [product.price && `Our price: ${price(product)}`, factsOf(product), waiting && `${counted(waiting, "more offer")} to review`];
    return [
      element("h1", { dir: "auto" }, product.title),
      element("p", { className: "faint" }, facts.filter(Boolean).join(" · ")),
      element("div", { className: "halves" }, priceLines(lines, product.price), listed),
    ];
  });
}

byId("undercut").onchange = ({ target }) => filter({ undercut: target.checked || undefined });
