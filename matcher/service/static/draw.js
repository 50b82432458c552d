// The review screen, drawn from what the service sent.

import { byId, counted, element } from "./dom.js";

const FAR_PRICE = 0.25;
const UNLIKELY = 0.005; // shown as <1%
const NUMBER = /(\d+(?:[.,]\d+)*)/;

const everySecond = (pieces, wrap) => pieces.map((piece, place) => (place % 2 ? wrap(piece) : piece));

function marked(pieces) {
  const number = (digits) => element("span", { className: "number" }, digits);
  return everySecond(pieces, (piece) => element("mark", {}, ...everySecond(piece.split(NUMBER), number)));
}

function price(record) {
  if (record.price === null) return "";
  return `${record.price.toLocaleString("en", { minimumFractionDigits: 2 })} ${record.currency}`.trim();
}

function priceGap(offer, product) {
  const currenciesDiffer = offer.currency && product.currency && offer.currency !== product.currency;
  if (!offer.price || !product.price || currenciesDiffer) return null;
  const gap = product.price / offer.price - 1;
  const percent = Math.round(100 * Math.abs(gap));
  const className = Math.abs(gap) > FAR_PRICE ? "far" : "";
  const words = percent ? `${gap > 0 ? "+" : "−"}${percent.toLocaleString("en")}%` : "same";
  return element("small", { className, title: "Against the offer's price" }, words);
}

function chance(probability) {
  const percent = Math.round(100 * probability);
  const bar = element("i");
  bar.style.width = `${percent}%`;
  const words = percent < 1 ? "<1%" : `${Math.min(percent, 99)}%`;
  const title = "The probability that this is the product";
  return element("span", { className: "chance", title }, words, element("span", {}, bar));
}

export function choiceRow(choice, place, offer) {
  const { product, probability } = choice;
  const facts = [product.id, ...product.details.slice(0, 8).map(([, value]) => value)].join(" · ");
  const title = element("span", { className: "title", dir: "auto" }, ...marked(choice.product_pieces));
  return element(
    "button",
    { className: probability !== null && probability < UNLIKELY ? "choice unlikely" : "choice", title: product.description },
    element("kbd", {}, String(place + 1)),
    element("span", {}, title, element("small", {}, facts)),
    element("span", { className: "price" }, price(product), priceGap(offer, product)),
    probability !== null && chance(probability),
  );
}

export function drawOfferTitle(pieces) {
  byId("offer-title").replaceChildren(...marked(pieces));
}

export function drawOffer(offer) {
  byId("offer-id").textContent = offer.is_numbered ? `No. ${offer.id} in the file` : offer.id;
  byId("offer-price").textContent = price(offer);
  byId("offer-description").textContent = offer.description;
  const details = offer.details.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  byId("offer-details").replaceChildren(...details);
}

export function drawReasons(reasons) {
  byId("why").hidden = !reasons.length;
  byId("reasons").replaceChildren(...reasons.map((reason) => element("li", {}, reason)));
}

function lastStep({ action, offer, product }) {
  return { confirm: `Matched to ${product}`, absent: `Not in the catalog: ${offer}`, skip: `Skipped ${offer}` }[action];
}

export function drawUpload({ counts, card, last, notes, offers_read: total }) {
  for (const decision of ["match", "review", "none"]) {
    byId(`count-${decision}`).textContent = counts[decision].toLocaleString("en");
    byId(`share-${decision}`).style.flexGrow = counts[decision];
  }
  const skipped = counts.skipped ? ` · ${counts.skipped.toLocaleString("en")} skipped` : "";
  byId("decided").textContent = `${counted(total, "offer")} · ${counts.decided.toLocaleString("en")} reviewed${skipped}`;
  byId("notes").hidden = !notes.length;
  byId("notes").firstChild.textContent = `${counted(notes.length, "note")} on reading the file`;
  byId("notes").lastChild.replaceChildren(...notes.map((note) => element("li", {}, note)));
  byId("desk").hidden = byId("absent").disabled = byId("skip").disabled = !card;
  byId("done").hidden = Boolean(card);
  const left = counts.skipped ? `Done, apart from ${counted(counts.skipped, "skipped offer")}` : "Nothing left to review";
  byId("done").querySelector("h1").textContent = left;
  byId("restore").hidden = !counts.skipped;
  byId("undo").disabled = !last;
  byId("last").textContent = last ? lastStep(last) : "";
}
