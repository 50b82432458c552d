// Which screen is shown. The address names the open file, so a reload returns to it.

import { openDesk } from "./desk.js";
import { byId, counted, element, showScreen, warn } from "./dom.js";
import { hasToken, keepToken, request } from "./http.js";

const POLLING_PAUSE = 250; // milliseconds
let chosenFile, largestBytes, sending, pollTimer;

const openId = () => location.hash.slice(1).replace(/\W/g, "");

function failed(error) {
  if (error.status === 401) {
    showScreen("sign-in");
    byId("token").select();
    return warn(hasToken() ? "That token is not the right one." : "");
  }
  warn(error.message);
  if (error.status === 404 && openId()) leaveFile();
}

function leaveFile() {
  history.replaceState(null, "", location.pathname);
  route();
}

function route() {
  clearTimeout(pollTimer);
  (openId() ? showUpload(openId()) : showStart()).catch(failed);
}

function nameFile(name) {
  byId("file-name").textContent = name;
  document.title = name ? `${name} · offermatch` : "offermatch";
}

async function showStart() {
  const listed = await request("GET", "");
  if (openId()) return;
  largestBytes = listed.largest_bytes;
  const rows = listed.uploads.map(({ id, name, offers_read: count }) => {
    const size = element("span", { className: "faint" }, counted(count, "offer"));
    return element("li", {}, element("a", { href: `#${id}` }, name), size);
  });
  byId("recent-files").replaceChildren(...rows);
  byId("recent").hidden = !rows.length;
  nameFile("");
  showScreen("start");
}

function showProgress(stage, words, share) {
  byId("stage").textContent = stage;
  byId("progress-words").textContent = words;
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
  showScreen("working");
}

async function showUpload(id) {
  const upload = await request("GET", `/${id}`);
  if (id !== openId()) return;
  const { stage, offers_read: read, offers_matched: matched } = upload;
  nameFile(upload.name);
  if (stage === "ready") {
    showScreen("review");
    openDesk(upload, failed);
  } else if (stage === "failed") {
    warn(upload.error);
    offerColumns(upload.columns);
    await request("DELETE", `/${id}`);
    leaveFile();
  } else {
    if (stage === "reading") showProgress("Reading the file", `${counted(read, "offer")} so far`);
    else showProgress("Matching", `${matched.toLocaleString("en")} of ${counted(read, "offer")}`, matched / read);
    pollTimer = setTimeout(route, POLLING_PAUSE);
  }
}

function offerColumns(names) {
  const options = () => names.map((name) => new Option(name, name));
  byId("title-column").replaceChildren(...options());
  byId("id-column").replaceChildren(new Option("Number the rows", ""), ...options());
  byId("columns").hidden = !names.length || !chosenFile;
}

async function send(file, columns = {}) {
  if (!file) return;
  if (file.size > largestBytes) {
    return warn(`${file.name} is larger than the limit of ${largestBytes / 2 ** 20} MiB. Split it, or gzip it.`);
  }
  [chosenFile, sending] = [file, new AbortController()];
  byId("columns").hidden = true;
  warn("");
  const onProgress = (share) => showProgress("Uploading", file.name, share || 0);
  const query = { name: file.name, precision: byId("precision").value, ...columns };
  onProgress(0);
  try {
    location.hash = (await request("POST", "", { query, body: file, onProgress, signal: sending.signal })).id;
  } catch (error) {
    showScreen("start");
    failed(error);
  }
}

async function download(button) {
  const extension = button.dataset.download;
  const name = `${byId("file-name").textContent.replace(/(\.\w+)?(\.gz)?$/, "")}-results.${extension}`;
  button.disabled = true;
  try {
    const href = URL.createObjectURL(await request("GET", `/${openId()}/results.${extension}`, { type: "blob" }));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    button.disabled = false;
    button.blur();
  }
}

function onSubmit(id, handle) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

function routeAfresh() {
  warn("");
  route();
}

onSubmit("token-form", () => {
  keepToken(byId("token").value.trim());
  routeAfresh();
});
onSubmit("columns", () => {
  send(chosenFile, { title_column: byId("title-column").value, id_column: byId("id-column").value });
});
byId("file").onchange = ({ target }) => {
  send(target.files[0]);
  target.value = ""; // so that the same file, once corrected, can be chosen again
};
byId("cancel").onclick = () => {
  sending?.abort();
  if (openId()) request("DELETE", `/${openId()}`).catch(failed);
  leaveFile();
};
for (const button of document.querySelectorAll("[data-download]")) {
  button.onclick = () => download(button).catch(failed);
}
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop" && !byId("start").hidden) send(event.dataTransfer.files[0]);
  });
}
addEventListener("hashchange", routeAfresh);
route();
