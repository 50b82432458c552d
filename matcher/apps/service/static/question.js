// One question on the screen: its choices, the search, and the keys.

import { byId, element } from "./dom.js";
import { choiceRow, drawOffer, drawOfferTitle, drawReasons } from "./draw.js";
import { request } from "./http.js";
import { session } from "./session.js";

const TYPING_PAUSE = 120; // milliseconds
const BUTTONS = { y: "yes", n: "no", s: "skip", u: "undo" };
const search = byId("search");
let card, headings, onAnswer, searchTimer;
let choices = [];
let selected = 0;
let shownWords = ""; // what the choices were found for

export function drawQuestion(question, queue, answer) {
  [card, headings, onAnswer] = [question, queue.headings, answer];
  search.value = "";
  byId("search-box").hidden = Boolean(queue.yes);
  byId("desk").classList.toggle("yes-or-no", Boolean(queue.yes));
  [byId("offer-heading").textContent, , byId("why-heading").textContent] = headings;
  byId("standing").textContent = card.standing ?? "";
  drawOffer(card.offer);
  showChoices(card.choices, "");
}

function showChoices(found, words) {
  [choices, shownWords] = [found, words];
  const rows = choices.map((choice, place) => {
    const row = choiceRow(choice, place, card.offer);
    row.onclick = (event) => event.detail < 2 && pick(place); // a double click must not answer the next offer too
    row.onfocus = row.onmousemove = () => place !== selected && select(place);
    return row;
  });
  const nothing = element("p", { className: "faint" }, "No product found. Try other words, an id or a barcode.");
  byId("choices-heading").textContent = words ? "Search results" : headings[1];
  byId("choices").replaceChildren(...(rows.length ? rows : [nothing]));
  byId("choices").scrollTop = 0;
  drawReasons(words ? [] : card.reasons);
  select(0);
}

function select(place) {
  selected = Math.max(0, Math.min(place, choices.length - 1));
  byId("choices").querySelectorAll(".choice").forEach((row, at) => row.classList.toggle("selected", at === selected));
  drawOfferTitle(choices[selected]?.offer_pieces ?? [card.offer.title]);
}

function move(by) {
  if (document.activeElement !== search) document.activeElement.blur();
  select(selected + by);
  byId("choices").children[selected].scrollIntoView({ block: "nearest" });
}

function pick(place) {
  if (choices[place] && shownWords === search.value.trim()) onAnswer(choices[place]);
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
  if (key === "ArrowDown" || key === "ArrowUp") return () => move(key === "ArrowDown" ? 1 : -1);
  if (key === "Escape") return leave;
  if (target === search) return key === "Enter" ? () => shownWords && pick(selected) : null;
  if (key === "Enter" && target === document.body) return () => pick(selected);
  if (key === "/") return () => search.focus();
  return /^[1-9]$/.test(key) ? () => pick(key - 1) : null;
}

// `whenShown` runs its argument once there is a question for it.
export function bindKeys(whenShown) {
  document.addEventListener("keydown", (event) => {
    const isOthers = event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target.matches("select");
    if (byId("review").hidden || isOthers) return;
    const button = event.target !== search && byId(BUTTONS[event.key.toLowerCase()]);
    const action = actionOf(event);
    if (!action && (!button || button.hidden)) return;
    event.preventDefault();
    if (event.repeat && !event.key.startsWith("Arrow")) return; // a held key must not answer offer after offer
    if (action) whenShown(action);
    else button.click();
  });
}

search.oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => find().catch(session.onFailure), TYPING_PAUSE);
};
