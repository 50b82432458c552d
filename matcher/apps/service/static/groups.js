// Products, each with all the offers that wait for it. The likely ones are ticked, and one key saves the screen.

import { byId, counted, element, link } from "./dom.js";
import { chance, factsOf, marked, opinionWords, picture, price, priceGap } from "./draw.js";
import { isTyping } from "./keys.js";
import { go, offerAlone, to } from "./session.js";

const MOST_ROWS = 9; // each has a digit; only a single product may have more
const SELLERS_NAMED = 3;
const changed = new Map(); // by row, what the person has set; it outlasts a visit to one offer, and an undo
let rows, selected, onAnswer;

export const groupsPanel = {
  id: "by-product",
  // As many products as fit without scrolling.
  draw(cards, _, answer) {
    const list = byId("groups");
    const shown = [];
    [rows, onAnswer] = [[], answer];
    list.replaceChildren();
    for (const card of cards) {
      if (shown.length && rows.length + card.rows.length > MOST_ROWS) continue;
      const own = drawGroup(card, rows.length);
      list.append(own.node);
      if (shown.length && list.scrollHeight > list.clientHeight) {
        own.node.remove();
        break;
      }
      shown.push(card.product.id);
      rows.push(...own.rows);
    }
    select(0);
    countTicks();
    return { subject: JSON.stringify(shown) };
  },
  yes: accept,
  actionOf({ key, target }) {
    if (isTyping(target)) return ["Enter", "Escape"].includes(key) ? () => target.blur() : null;
    if (key === "ArrowDown" || key === "ArrowUp") return () => move(selected + (key === "ArrowDown" ? 1 : -1));
    if (key === "Enter") return accept;
    if (key === " ") return () => toggle(selected);
    if (key === "/") return () => go(offerAlone(rows[selected].subject));
    if (key.toLowerCase() === "q") return () => rows[selected].pack.select();
    return /^[1-9]$/.test(key) ? () => toggle(key - 1) : null;
  },
};

function drawGroup({ product, rows: given }, first) {
  const title = element("span", { className: "title", dir: "auto" }, ...marked(given[0].product_pieces));
  const facts = element("small", { title: product.description }, [price(product), factsOf(product)].filter(Boolean).join(" · "));
  const own = given.map((row, place) => drawRow({ ...row, product, title }, first + place));
  const about = element("div", { className: "about" }, element("div", {}, picture(product), title, facts));
  return { rows: own, node: element("div", { className: "group" }, about, element("div", {}, ...own.map(({ node }) => node))) };
}

function drawRow(row, place) {
  const name = JSON.stringify([row.product.id, row.subject]);
  const [checked, value] = changed.get(name) ?? [row.is_likely, row.quantity];
  row.tick = element("input", { type: "checkbox", checked, ariaLabel: `${row.offer.title} is ${row.product.title}` });
  row.pack = element("input", { type: "number", min: 1, max: 100_000, value, required: true, ariaLabel: "Pack of" });
  row.tick.onchange = () => {
    changed.set(name, [row.tick.checked, Number(row.pack.value)]);
    row.node.classList.toggle("is-pack", row.pack.value > 1);
    countTicks();
  };
  row.pack.oninput = () => {
    row.tick.checked = true;
    row.tick.onchange();
  };
  const lacking = row.product_pieces.filter((_, at) => at % 2).flatMap((piece) => [piece, " "]);
  const lacks = lacking.length > 0 && element("span", { dir: "auto" }, " · lacks ", ...marked(["", ...lacking]));
  const remarks = element("small", {}, sellersOf(row), unsaid(row.offer), row.opinion !== null && ` · ${opinionWords(row.opinion)}`, lacks);
  row.node = element(
    "div",
    { className: value > 1 ? "tick-row is-pack" : "tick-row", onpointerdown: () => select(place) },
    element("label", {}, element("kbd", {}, place < MOST_ROWS ? String(place + 1) : " "), row.tick),
    element("span", {}, picture(row.offer), element("span", { className: "title", dir: "auto" }, ...marked(row.offer_pieces)), remarks),
    element("label", { className: "pack faint", title: "How many of the product this offer is" }, "×", row.pack),
    element("span", { className: "price" }, price(row.offer), priceGap(row.product, row.offer, "Against our price")),
    chance(row.probability),
  );
  return row;
}

// Its brand and codes, where the title does not have them.
function unsaid({ title, details }) {
  const values = details.filter(([name, value]) => name !== "Category" && !title.toLowerCase().includes(value.toLowerCase()));
  return values.map(([, value]) => ` · ${value}`).join("");
}

function sellersOf({ offers }) {
  const sellers = [...new Set(offers.map(([seller]) => seller))].filter(Boolean);
  const named = sellers.slice(0, SELLERS_NAMED).join(", ") + (sellers.length > SELLERS_NAMED ? " and others" : "");
  return [offers.length > 1 && `${offers.length} offers alike`, named].filter(Boolean).join(": ") || "No seller";
}

function select(place) {
  selected = Math.max(0, Math.min(place, rows.length - 1));
  const row = rows[selected];
  rows.forEach(({ node }) => node.classList.toggle("selected", node === row.node));
  row.title.replaceChildren(...marked(row.product_pieces));
  const reasons = element("span", { title: row.reasons.join("\n") }, row.reasons.join("; "));
  byId("row-reasons").replaceChildren(reasons, link(row.offer.link, "Open the offer ↗") || "", to(offerAlone(row.subject), "Another product…"));
}

function move(place) {
  select(place);
  rows[selected].node.scrollIntoView({ block: "nearest" });
}

function toggle(place) {
  if (!rows[place]) return;
  move(place);
  rows[place].tick.click();
}

const offerCount = (some) => some.reduce((sum, row) => sum + row.offers.length, 0);
const ticked = () => offerCount(rows.filter(({ tick }) => tick.checked));

function countTicks() {
  byId("yes").lastChild.textContent = `Match ${counted(ticked(), "ticked offer")}`;
}

// Nothing is answered unseen, so a long list is first paged through.
function accept() {
  const list = byId("groups");
  if (list.scrollTop + list.clientHeight < list.scrollHeight - 8) return list.scrollBy(0, 0.9 * list.clientHeight);
  if (!rows.every(({ pack }) => pack.reportValidity())) return;
  const ticks = rows.map(({ product, offers, tick, pack }) => ({ product_id: product.id, offers, is_right: tick.checked, quantity: Number(pack.value) }));
  onAnswer({ value: JSON.stringify(ticks) }, `${ticked()} matched, ${offerCount(rows) - ticked()} not`);
}
