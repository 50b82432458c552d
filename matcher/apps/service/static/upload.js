// A file on its way to a feed: sending it, checking how it is read, and waiting for its matches.

import { byId, counted, element, number, onSubmit, setOptions, showScreen, table, warn, when } from "./dom.js";
import { request } from "./http.js";
import { address, go, here, poll, session, stillOpen } from "./session.js";

const POLLING_PAUSE = 250; // milliseconds
const ENCODINGS = {
  "utf-8": "UTF-8", "utf-16": "UTF-16", cp1252: "Western European", cp1250: "Central European", cp1251: "Cyrillic",
  cp1253: "Greek", cp1254: "Turkish", cp1255: "Hebrew", cp1256: "Arabic", cp1257: "Baltic", cp874: "Thai",
  cp932: "Japanese", cp949: "Korean", gb18030: "Simplified Chinese", big5: "Traditional Chinese",
};
const ROLES = { gtin: "Barcode", mpn: "Part number", attribute: "Part of the name", ignore: "Not for matching" };
let sending, previewed;
let reading = {};
let previews = 0;

const path = (rest = "") => `uploads/${encodeURIComponent(here().id)}${rest}`;
const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

function showProgress(stage, words, share) {
  byId("stage").textContent = stage;
  byId("progress-words").textContent = words;
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
  showScreen("working");
}

export async function sendFile(file) {
  const { largest_bytes: largest } = session.stored;
  if (!file) return;
  if (file.size > largest) return warn(`${file.name} is larger than the limit of ${largest / 2 ** 20} MiB. Split it, or gzip it.`);
  sending = new AbortController();
  const onProgress = (share) => showProgress("Uploading", file.name, share || 0);
  warn("");
  onProgress(0);
  try {
    const { id } = await request("POST", "uploads", { query: { name: file.name }, body: file, onProgress, signal: sending.signal });
    go({ view: "upload", id });
  } catch (error) {
    showScreen("start");
    session.onFailure(error);
  }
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
async function draw({ id, name, stage, read, matched, asked, questions, earlier, feed, error }) {
  if (stage === "reading") showProgress("Reading the file", `${counted(read, "offer")} so far`);
  else if (stage === "matching") showProgress("Matching", `${number(matched)} of ${counted(read, "offer")}`, matched / read);
  else if (stage === "judging") showProgress("Asking the judge", `${number(asked)} of ${counted(questions, "question")}`, asked / questions);
  else if (stage === "stored") location.replace(address({ view: "offers", feed }));
  else if (stage === "asking") askToReplace(earlier);
  else {
    if (previewed !== id) [previewed, reading, byId("seller").value] = [id, {}, ""];
    byId("preview-name").textContent = byId("seller").dataset.otherwise = name;
    await showPreview(error);
  }
  return !["reading", "matching", "judging"].includes(stage);
}

function askToReplace(earlier) {
  const words = (one) => `${one.seller || "No seller"}: ${counted(one.offers, "offer")} from ${one.file}, ${when(one.judged_at)}`;
  byId("earlier").replaceChildren(...earlier.map((one) => element("li", {}, words(one))));
  byId("replace").onclick = () => start(Object.fromEntries(earlier.map((one) => [one.seller, one.judged_at])));
  showScreen("asking");
}

async function showPreview(laterError = "") {
  const [isOpen, own] = [stillOpen(), ++previews];
  byId("match").disabled = true;
  const view = await request("POST", path("/preview"), { body: { reading } });
  if (!isOpen() || own !== previews) return;
  byId("preview-format").textContent = view.format ? `Read as ${view.format}. Check which column is which.` : "";
  drawFields(view);
  const headings = view.columns.map((column) => [column.name, roleMenu(column, view)]);
  byId("first-rows").replaceChildren(table(headings, view.rows));
  byId("first-rows").hidden = !headings.length;
  byId("notes").replaceChildren(...view.notes.map((note) => element("li", {}, `${capitalised(note)}.`)));
  byId("preview-error").textContent = view.error || laterError;
  byId("match").disabled = Boolean(view.error);
  showScreen("preview");
}

function drawFields({ sheets, sheet, header_row: headerRow, encoding, format, sellers = [] }) {
  const field = (id, isShown) => {
    byId(id).parentNode.hidden = !isShown;
    return byId(id);
  };
  setOptions(field("sheet", sheets.length), sheets.map((name) => [name, name]), reading.sheet ?? sheet);
  field("header-row", headerRow || reading.header_row).value = reading.header_row ?? headerRow ?? "";
  const chosen = reading.encoding ?? (encoding || "utf-8");
  const encodings = Object.entries({ [chosen]: chosen, ...ENCODINGS });
  setOptions(field("encoding", encoding || (!format && !sheets.length)), encodings, chosen);
  const seller = Object.assign(byId("seller"), { disabled: sellers.length > 0 });
  seller.placeholder = sellers.slice(0, 4).join(", ") || seller.dataset.otherwise;
  if (seller.disabled) seller.value = "";
  byId("known-sellers").replaceChildren(...session.stored.files.flatMap((file) => file.sellers.map((name) => new Option(name))));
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

function start(replacing = {}) {
  const body = { reading, replacing, seller: byId("seller").value.trim(), precision: Number(byId("precision").value) };
  showUpload(() => request("POST", path("/start"), { body }));
}

byId("sheet").onchange = ({ target }) => change({ sheet: target.value });
byId("header-row").onchange = ({ target }) => change({ ...reading, roles: {}, header_row: Number(target.value) || null });
byId("encoding").onchange = ({ target }) => change({ ...reading, encoding: target.value });
byId("keep").onclick = () => draw({ id: here().id, name: byId("seller").dataset.otherwise ?? "" }).catch(session.onFailure);
onSubmit("reading", () => start());
for (const cancel of document.querySelectorAll("[data-cancel]")) {
  cancel.onclick = () => {
    sending?.abort();
    if (here().id) request("DELETE", path()).catch(session.onFailure);
    go({});
  };
}
