// One question on the screen: its choices, the search, and the keys.

import { byId, element } from "./dom.js";
import { choiceRow, drawOffer, drawOfferTitle, drawReasons } from "./draw.js";
import { request } from "./http.js";
import { session } from "./session.js";

const TYPING_PAUSE = 120; // milliseconds
const DOUBLE_CLICK = 300; // milliseconds
const search = byId("search");
let card, queue, onAnswer, searchTimer, clickTimer;
let choices = [];
let selected = 0;
let shownWords = ""; // what the choices were found for

export const questionPanel = {
  id: "desk",
  draw([question], own, answer) {
    [card, queue, onAnswer] = [question, own, answer];
    search.value = byId("quantity").value = "";
    byId("search-box").hidden = byId("pack").hidden = Boolean(queue.yes);
    byId("desk").classList.toggle("yes-or-no", Boolean(queue.yes));
    [byId("offer-heading").textContent, , byId("why-heading").textContent] = queue.headings;
    byId("standing").textContent = card.standing ?? "";
    drawOffer(card.offer);
    showChoices(card.choices, "");
    return card;
  },
  yes: () => choose(card.choices[0]),
  no: () => choose(null),
  actionOf,
};

function choose(choice) {
  if (!byId("quantity").reportValidity()) return;
  const quantity = Number(byId("quantity").value) || choice?.quantity;
  onAnswer({ value: choice?.product.id ?? "", quantity }, queue.said(card, choice));
}

// Whoever drags over words, or clicks one twice, wants to copy them.
function clicked({ detail }, place) {
  const shown = choices;
  clearTimeout(clickTimer);
  const stillMeant = () => shown === choices && !byId("desk").hidden && getSelection().isCollapsed;
  if (!detail) pick(place); // by the keyboard
  else if (detail === 1 && !queue.yes) clickTimer = setTimeout(() => stillMeant() && pick(place), DOUBLE_CLICK);
}

function showChoices(found, words) {
  [choices, shownWords] = [found, words];
  const rows = choices.map((choice, place) => {
    const row = choiceRow(choice, place, card.offer);
    row.onclick = (event) => clicked(event, place);
    row.onfocus = row.onmousemove = () => place !== selected && select(place);
    return row;
  });
  const nothing = element("p", { className: "faint" }, "No product found. Try other words, an id or a barcode.");
  byId("choices-heading").textContent = words ? "Search results" : queue.headings[1];
  byId("choices").replaceChildren(...(rows.length ? rows : [nothing]));
  byId("choices").scrollTop = 0;
  drawReasons(words ? [] : card.reasons);
  select(0);
}

function select(place) {
  selected = Math.max(0, Math.min(place, choices.length - 1));
  byId("choices").querySelectorAll(".choice").forEach((row, at) => row.classList.toggle("selected", at === selected));
  byId("quantity").placeholder = choices[selected]?.quantity ?? 1;
  drawOfferTitle(choices[selected]?.offer_pieces ?? [card.offer.title]);
}

function move(by) {
  if (document.activeElement !== search) document.activeElement.blur();
  select(selected + by);
  byId("choices").children[selected].scrollIntoView({ block: "nearest" });
}

function pick(place) {
  if (choices[place] && shownWords === search.value.trim()) choose(choices[place]);
}

async function find() {
  const [words, asked] = [search.value.trim(), card];
  const found = words ? await request("GET", "offers/search", { query: { subject: card.subject, words } }) : card.choices;
  if (words === search.value.trim() && asked === card) showChoices(found, words);
}

function leave() {
  if (!search.value && document.activeElement !== search) return !byId("back").hidden && byId("back").click();
  search.value = "";
  search.blur();
  showChoices(card.choices, "");
}

function actionOf({ key, target }) {
  if (target === byId("quantity")) return ["Enter", "Escape"].includes(key) ? () => target.blur() : null;
  if (key === "ArrowDown" || key === "ArrowUp") return () => move(key === "ArrowDown" ? 1 : -1);
  if (key === "Escape") return leave;
  if (target === search) return key === "Enter" ? () => shownWords && pick(selected) : null;
  if (key === "Enter") return () => pick(selected);
  if (key === "/") return () => search.focus();
  if (key.toLowerCase() === "q") return () => byId("quantity").select();
  return /^[1-9]$/.test(key) ? () => pick(key - 1) : null;
}

search.oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => find().catch(session.onFailure), TYPING_PAUSE);
};
