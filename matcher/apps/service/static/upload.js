// A file on its way to a feed: sending it, checking how it is read, and waiting for its matches.

import { button, byId, capitalised, counted, element, number, onSubmit, setOptions, showScreen, table, warn, when } from "./dom.js";
import { request } from "./http.js";
import { address, go, here, poll, session, stillOpen } from "./session.js";

const POLLING_PAUSE = 250; // milliseconds
const SELLERS_OFFERED = 8; // the latest; the field suggests all
const ALL_SHEETS = "*";
const ENCODINGS = {
  "utf-8": "UTF-8", "utf-16": "UTF-16", cp1252: "Western European", cp1250: "Central European", cp1251: "Cyrillic",
  cp1253: "Greek", cp1254: "Turkish", cp1255: "Hebrew", cp1256: "Arabic", cp1257: "Baltic", cp874: "Thai",
  cp932: "Japanese", cp949: "Korean", gb18030: "Simplified Chinese", big5: "Traditional Chinese",
};
const ROLES = { gtin: "Barcode", mpn: "Part number", attribute: "Part of the name", ignore: "Not for matching" };
let sending, current;
let reading = {};
let previews = 0;

const path = (rest = "") => `uploads/${encodeURIComponent(here().id)}${rest}`;
const isCatalog = () => Boolean(session.stored.training);

export function showProgress(stage, words, share, canCancel = true) {
  byId("cancel").hidden = !canCancel;
  byId("stage").textContent = stage;
  byId("progress-words").textContent = words;
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
  showScreen("working");
}

// They wait in the list of files, and the first opens. A file that is being looked at stays open.
export async function sendFiles(files) {
  const { largest_bytes: largest } = session.stored;
  const [isBusy, problems, sent] = [here().view === "upload", [], []];
  if (!files.length) return;
  if (isCatalog() && files.length > 1) return warn("The catalog must be one file. Put all products in one, and drop that.");
  sending = new AbortController();
  for (const file of files) {
    const onProgress = (share) => isBusy || showProgress("Uploading", file.name, share || 0);
    try {
      if (file.size > largest) throw new Error(`${file.name} is larger than the limit of ${largest / 2 ** 20} MiB. Split it, or gzip it.`);
      onProgress(0);
      sent.push(await request("POST", "uploads", { query: { name: file.name }, body: file, onProgress, signal: sending.signal }));
    } catch (error) {
      if (error.status === 401) return session.onFailure(error);
      if (sending.signal.aborted) break;
      problems.push(error.message);
    }
  }
  const later = sent.slice(isBusy ? 0 : 1).map(({ name }) => name);
  warn([...problems, later.length ? `Waiting under Files, for after this one: ${later.join(", ")}.` : ""].join(" ").trim());
  if (!isBusy && sent.length && !sending.signal.aborted) go({ view: "upload", id: sent[0].id });
  else if (!isBusy) dispatchEvent(new Event("hashchange"));
}

// `first` is the request that gives the first state. It is repeated until it is answered.
export function showUpload(first = () => request("GET", path())) {
  session.visit++;
  let ask = first;
  poll(async (isOpen) => {
    const upload = await ask().catch(leaveIfGone);
    ask = () => request("GET", path());
    return !isOpen() || draw(upload);
  }, POLLING_PAUSE);
}

function leaveIfGone(error) {
  if (error.status === 404) go({});
  throw error;
}

// Returns whether the service has finished.
async function draw(upload) {
  const { stage, read, matched, asked, questions, feed, notes, error } = upload;
  if (upload.id !== current?.id) restore(upload);
  if (stage === "reading") showProgress("Reading the file", `${counted(read, "offer")} so far`);
  else if (stage === "matching") showProgress("Matching", `${number(matched)} of ${counted(read, "offer")}`, matched / read);
  else if (stage === "judging") showProgress("Asking the judge", `${number(asked)} of ${counted(questions, "question")}`, asked / questions);
  else if (stage === "asking") askToReplace(upload);
  else if (stage === "training") location.replace(address({}));
  else if (stage === "stored") {
    sessionStorage.setItem("notes", JSON.stringify({ feed, notes }));
    location.replace(address({ view: "news", feed }));
  } else await showPreview(error);
  return !["reading", "matching", "judging"].includes(stage);
}

// The service keeps what was chosen, so a reload goes on with that.
function restore(upload) {
  const { seller = "", currency, tax, precision, reading: chosen = {} } = upload.settings ?? {};
  [current, reading] = [{ ...upload, hasSeller: Boolean(seller) }, chosen];
  [byId("seller").value, byId("currency").value, byId("tax").value] = [seller, currency ?? "", tax ?? ""];
  if (precision) byId("precision").value = precision;
  byId("preview-name").textContent = upload.name ?? "";
}

function askToReplace({ earlier = [], loss = "" }) {
  const words = (one) => `${one.seller || "No seller"}: ${counted(one.offers, "offer")} from ${one.file}, ${when(one.judged_at)}`;
  const replacing = Object.fromEntries(earlier.map((one) => [one.seller, one.judged_at]));
  byId("earlier").replaceChildren(...earlier.map((one) => element("li", {}, words(one))));
  byId("loss").textContent = loss;
  Object.assign(byId("replace"), { textContent: loss ? "Replace them all the same" : "Replace", className: loss ? "" : "primary" });
  byId("replace").onclick = () => start({ replacing, force: Boolean(loss) });
  showScreen("asking");
}

async function showPreview(laterError = "") {
  const [isOpen, own] = [stillOpen(), ++previews];
  byId("match").disabled = true;
  const view = await request("POST", path("/preview"), { body: { reading } });
  if (!isOpen() || own !== previews) return;
  byId("preview-format").textContent = view.format ? `Read as ${view.format}. Check which column is which.` : "";
  drawFields(view);
  drawSellers(view);
  const others = (current.sheets_left ?? view.offer_sheets ?? []).filter((name) => ![name, ALL_SHEETS].includes(view.sheet)).map((name) => `'${name}'`);
  const fate = `${isCatalog() ? "They are left out" : "They come next"}${current.sheets_left ? "" : ", unless you choose All together under Sheet"}`;
  byId("sheets-note").textContent = others.length ? `There are rows on other sheets too: ${others.join(", ")}. ${fate}.` : "";
  byId("match").textContent = isCatalog() ? "Learn this catalog" : "Match the offers";
  const headings = view.columns.map((column) => [column.name, roleMenu(column, view)]);
  byId("first-rows").replaceChildren(table(headings, view.rows));
  byId("first-rows").hidden = !headings.length;
  byId("notes").replaceChildren(...view.notes.map((note) => element("li", {}, `${capitalised(note)}.`)));
  byId("preview-error").textContent = view.error || laterError;
  byId("match").disabled = Boolean(view.error);
  showScreen("preview");
}

function drawFields({ sheets, offer_sheets: ofOffers, sheet, header_row: headerRow, encoding, format }) {
  const field = (id, isShown) => {
    byId(id).parentNode.hidden = !isShown;
    return byId(id);
  };
  const together = ofOffers?.length > 1 && !current.sheets_left ? [[ALL_SHEETS, "All together"]] : [];
  setOptions(field("sheet", sheets.length), [...sheets.map((name) => [name, name]), ...together], reading.sheet ?? sheet);
  field("header-row", headerRow || reading.header_row).value = reading.header_row ?? headerRow ?? "";
  const chosen = reading.encoding ?? (encoding || "utf-8");
  const encodings = Object.entries({ [chosen]: chosen, ...ENCODINGS });
  setOptions(field("encoding", encoding || (!format && !sheets.length)), encodings, chosen);
  for (const id of ["seller", "currency", "tax", "precision"]) field(id, !isCatalog());
}

function drawSellers({ sellers = [], likely_seller: likely }) {
  const seller = Object.assign(byId("seller"), { disabled: sellers.length > 0 });
  const known = session.stored.files.flatMap((file) => file.sellers).filter(Boolean);
  seller.placeholder = sellers.slice(0, 4).join(", ") || current.unnamed;
  if (seller.disabled || !current.hasSeller) seller.value = (!seller.disabled && likely) || "";
  const choose = (name) => () => {
    seller.value = name;
    seller.oninput();
  };
  const choice = (name) => Object.assign(button(name, choose(name), "small"), { type: "button" });
  const drawChoice = () => {
    const name = seller.value.trim() || current.unnamed;
    const isKnown = known.some((one) => one.toLowerCase() === name.toLowerCase());
    const others = known.filter((one) => one !== name).slice(0, SELLERS_OFFERED).map((one) => choice(one));
    const words = isKnown ? `This is the next file of ${name}.` : `This makes a new seller, ${name}.`;
    byId("seller-choice").replaceChildren(words, others.length ? " Or is it from" : "", ...others);
  };
  seller.oninput = () => {
    current.hasSeller = true;
    drawChoice();
  };
  drawChoice();
  byId("seller-choice").hidden = seller.disabled || !known.length;
  byId("known-sellers").replaceChildren(...known.map((name) => new Option(name)));
}

function roleMenu({ name, role }, { roles }) {
  const menu = element("select", { ariaLabel: `What ${name} holds`, className: role === "ignore" ? "faint" : "chosen" });
  setOptions(menu, roles.map((one) => [one, ROLES[one] ?? capitalised(one)]), role);
  menu.onchange = () => {
    const canShare = ["attribute", "ignore"].includes(menu.value);
    const others = Object.entries(reading.roles ?? {}).filter(([, other]) => canShare || other !== menu.value);
    change({ ...reading, roles: { ...Object.fromEntries(others), [name]: menu.value } });
  };
  return menu;
}

function change(chosen) {
  reading = chosen;
  showPreview().catch(session.onFailure);
}

function start(agreed = {}) {
  const [seller, currency, tax] = ["seller", "currency", "tax"].map((id) => byId(id).value.trim());
  const body = { reading, seller, currency, tax: tax ? Number(tax) : null, precision: Number(byId("precision").value), ...agreed };
  showUpload(() => request("POST", path("/start"), { body }));
}

byId("sheet").onchange = ({ target }) => change({ sheet: target.value });
byId("header-row").onchange = ({ target }) => change({ ...reading, roles: {}, header_row: Number(target.value) || null });
byId("encoding").onchange = ({ target }) => change({ ...reading, encoding: target.value });
byId("keep").onclick = () => showPreview().catch(session.onFailure);
byId("extend").onclick = () => start({ partial: true });
onSubmit("reading", () => start());
for (const cancel of document.querySelectorAll("[data-cancel]")) {
  cancel.onclick = () => {
    sending?.abort();
    if (here().id) request("DELETE", path()).catch(session.onFailure);
    go({});
  };
}
