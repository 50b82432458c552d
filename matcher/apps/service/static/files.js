// The first screen: the stored files, and the place to drop another.

import { fileName } from "./bar.js";
import { button, byId, counted, faint, number, percent, showScreen, table, when } from "./dom.js";
import { request } from "./http.js";
import { poll, session, to } from "./session.js";
import { sendFiles, showProgress } from "./upload.js";

const POLLING_PAUSE = 1000; // milliseconds

function fileRow(file) {
  const [feed] = file.sellers;
  const sellers = file.sellers.length > 1 && faint(counted(file.sellers.length, "seller"));
  return [
    [to({ view: "news", feed }, fileName(file)), sellers],
    when(file.judged_at),
    percent(file.precision),
    ...["match", "review", "none"].map((decision) => to({ view: "list", decision, feed }, number(file.counts[decision]))),
    button("Remove", () => remove(file).catch(session.onFailure), "small"),
  ];
}

async function remove(file) {
  if (!confirm(`Remove the offers of ${fileName(file)}? People's answers are kept.`)) return;
  await request("DELETE", "files", { query: { feed: file.sellers[0] } });
  session.stored = await request("GET", "files");
  showFiles();
}

function showStart(heading, words, problem = "") {
  byId("start-heading").textContent = heading;
  byId("start-words").textContent = words;
  byId("start-problem").textContent = problem;
  byId("stored").hidden = !session.stored.files.length && !session.stored.uploads.length;
  showScreen("start");
}

export function showFiles() {
  const { files, uploads } = session.stored;
  const uploadRow = ({ id, name, stage, sheets_left: sheets }) => [
    [to({ view: "upload", id }, name), sheets && faint(`Sheet '${sheets[0]}'`)],
    ["preview", "asking"].includes(stage) ? "Waiting for you" : "Being matched",
    ...Array(5).fill(""),
  ];
  const headings = ["File", "Matched on", "Precision", "Matched", "To review", "No product", ""];
  byId("stored-files").replaceChildren(table(headings, [...uploads.map(uploadRow), ...files.map(fileRow)]));
  showStart("Match a file of offers", "Sure offers are matched for you. You decide the rest, and every decision is remembered.");
}

// While there is no model. `onReady` is called once there is one.
export function showFirstStep(onReady) {
  poll(async (isOpen) => {
    const { training } = await request("GET", "files");
    if (!isOpen()) return true;
    if (!training) onReady();
    else if (["running", "done"].includes(training.state)) showProgress("Learning your catalog", training.lines.at(-1) ?? "This takes a few minutes.", undefined, false);
    else showStart("Begin with your catalog", "Give a file with a row for each of your own products. Offers are then matched to these.", training.lines.at(-1));
    return !training || ["idle", "failed"].includes(training.state);
  }, POLLING_PAUSE);
}

byId("file").onchange = ({ target }) => {
  sendFiles([...target.files]);
  target.value = ""; // so that the same file, once corrected, can be chosen again
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") sendFiles([...event.dataTransfer.files]);
  });
}
