// Working through the queue: keys, clicks and the search.

import { byId, element, warn } from "./dom.js";
import { choiceRow, drawOffer, drawOfferTitle, drawReasons, drawUpload } from "./draw.js";
import { request } from "./http.js";

const TYPING_PAUSE = 120; // milliseconds
const search = byId("search");
let upload, onFailure, searchTimer;
let choices = [];
let selected = 0;
let shownWords = ""; // what the choices were found for
let busy = false;

export function openDesk(state, failureHandler) {
  onFailure = failureHandler;
  show(state);
}

function show(state) {
  upload = state;
  search.value = "";
  document.activeElement.blur(); // or Enter would press the last button again
  drawUpload(upload);
  if (!upload.card) return;
  drawOffer(upload.card.offer);
  showChoices(upload.card.choices, "");
}

function showChoices(found, words) {
  [choices, shownWords] = [found, words];
  const { offer, reasons } = upload.card;
  const rows = choices.map((choice, place) => {
    const row = choiceRow(choice, place, offer);
    row.onclick = (event) => event.detail < 2 && pick(place); // a double click must not answer the next offer too
    row.onfocus = row.onmousemove = () => place !== selected && select(place);
    return row;
  });
  const nothing = element("p", { className: "faint" }, "No product found. Try other words, or a product's id.");
  byId("choices-heading").textContent = words ? "Search results" : "Candidates";
  byId("choices").replaceChildren(...(rows.length ? rows : [nothing]));
  drawReasons(words ? [] : reasons);
  select(0);
}

function select(place) {
  selected = Math.max(0, Math.min(place, choices.length - 1));
  byId("choices").querySelectorAll(".choice").forEach((row, at) => row.classList.toggle("selected", at === selected));
  drawOfferTitle(choices[selected]?.offer_pieces ?? [upload.card.offer.title]);
}

function move(by) {
  if (document.activeElement !== search) document.activeElement.blur();
  select(selected + by);
  byId("choices").children[selected].scrollIntoView({ block: "nearest" });
}

function pick(place) {
  const isCurrent = shownWords === search.value.trim();
  if (choices[place] && isCurrent) act("confirm", choices[place].product.id);
}

async function act(kind, productId) {
  if (busy) return; // a key pressed now was not meant for an offer that is yet to be seen
  busy = true;
  const asked = upload;
  const showIfOpen = (state) => upload === asked && show(state);
  try {
    const body = { kind, place: asked.card?.place, product_id: productId };
    showIfOpen(await request("POST", `/${asked.id}/actions`, { body }));
    warn("");
    scrollTo(0, 0);
  } catch (error) {
    if (error.status === 409) await request("GET", `/${asked.id}`).then(showIfOpen, onFailure);
    onFailure(error);
  } finally {
    busy = false;
  }
}

async function find() {
  const [words, { id, card }] = [search.value.trim(), upload];
  if (!card) return;
  const found = words ? await request("GET", `/${id}/search`, { query: { place: card.place, words } }) : card.choices;
  if (words === search.value.trim() && card === upload.card) showChoices(found, words);
}

function leaveSearch() {
  search.value = "";
  search.blur();
  showChoices(upload.card.choices, "");
}

function actionOf({ key, target }) {
  const button = { n: "absent", s: "skip", u: "undo" }[key.toLowerCase()];
  if (button && target !== search) return () => byId(button).click();
  if (!upload.card) return null;
  if (key === "ArrowDown" || key === "ArrowUp") return () => move(key === "ArrowDown" ? 1 : -1);
  if (key === "Escape") return leaveSearch;
  if (target === search) return key === "Enter" ? () => shownWords && pick(selected) : null;
  if (key === "Enter" && target === document.body) return () => pick(selected);
  if (key === "/") return () => search.focus();
  return /^[1-9]$/.test(key) ? () => pick(key - 1) : null;
}

document.addEventListener("keydown", (event) => {
  if (byId("review").hidden || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action(); // a held key must not answer offer after offer
});

search.oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => find().catch(onFailure), TYPING_PAUSE);
};
for (const kind of ["absent", "skip", "undo", "restore"]) {
  byId(kind).onclick = (event) => (kind !== "absent" || event.detail < 2) && act(kind);
}
