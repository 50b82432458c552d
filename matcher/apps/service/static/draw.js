// Offers and products, drawn from what the service sent.

import { byId, element, isWebAddress, link } from "./dom.js";
import { session } from "./session.js";

const FAR_PRICE = 0.25;
const UNLIKELY = 0.005; // shown as <1%
const NUMBER = /(\d+(?:[.,]\d+)*)/;

const everySecond = (pieces, wrap) => pieces.map((piece, place) => (place % 2 ? wrap(piece) : piece));

export function marked(pieces) {
  const number = (digits) => element("span", { className: "number" }, digits);
  return everySecond(pieces, (piece) => element("mark", {}, ...everySecond(piece.split(NUMBER), number)));
}

export function picture({ image }) {
  const isWanted = session.stored.pictures && isWebAddress(image);
  return isWanted && element("img", { src: image, alt: "", className: "picture", onerror: ({ target }) => target.remove() });
}

export function price(record) {
  if (record.price === null) return "";
  return `${record.price.toLocaleString("en", { minimumFractionDigits: 2 })} ${record.currency}`.trim();
}

export function priceGap(offer, product, title = "Against the offer's price") {
  const currenciesDiffer = offer.currency && product.currency && offer.currency !== product.currency;
  if (!offer.price || !product.price || currenciesDiffer) return null;
  const gap = product.price / offer.price - 1;
  const percent = Math.round(100 * Math.abs(gap));
  const className = Math.abs(gap) > FAR_PRICE ? "far" : "";
  const words = percent ? `${gap > 0 ? "+" : "−"}${percent.toLocaleString("en")}%` : "same";
  return element("small", { className, title }, words);
}

export function chanceWords(probability) {
  return probability < UNLIKELY ? "<1%" : `${Math.min(Math.round(100 * probability), 99)}%`;
}

export function chance(probability) {
  const bar = element("i");
  bar.style.width = `${100 * probability}%`;
  const title = "The probability that this is the product";
  return element("span", { className: "chance", title }, chanceWords(probability), element("span", {}, bar));
}

export const opinionWords = (opinion) => (opinion === null ? "" : `Judge: ${chanceWords(opinion)}`);
export const factsOf = (product) => [product.id, ...product.details.slice(0, 8).map(([, value]) => value)].join(" · ");

export function choiceRow(choice, place, offer) {
  const { product, probability } = choice;
  const facts = [factsOf(product), opinionWords(choice.opinion)].filter(Boolean).join(" · ");
  const title = element("span", { className: "title", dir: "auto" }, ...marked(choice.product_pieces));
  const description = product.description && element("small", { className: "description", dir: "auto" }, product.description);
  return element(
    "button",
    { className: probability !== null && probability < UNLIKELY ? "choice unlikely" : "choice" },
    element("kbd", {}, String(place + 1)),
    element("span", {}, picture(product), title, element("small", {}, facts), description),
    element("span", { className: "price" }, price(product), priceGap(offer, product)),
    probability !== null && chance(probability),
  );
}

export function drawOfferTitle(pieces) {
  byId("offer-title").replaceChildren(...marked(pieces));
}

export function drawOffer(offer) {
  const id = offer.is_numbered ? `No. ${offer.id} in the file` : offer.id;
  byId("offer-id").textContent = [offer.seller, id].filter(Boolean).join(" · ");
  byId("offer-picture").replaceChildren(picture(offer) || "");
  byId("offer-link").replaceChildren(link(offer.link, "Open the offer ↗") || "");
  byId("offer-price").textContent = price(offer);
  byId("offer-description").textContent = offer.description;
  const details = offer.details.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  byId("offer-details").replaceChildren(...details);
}

export function drawReasons(reasons) {
  byId("why").hidden = !reasons.length;
  byId("reasons").replaceChildren(...reasons.map((reason) => element("li", {}, reason)));
}
