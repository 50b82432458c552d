// The first screen: the stored files, and the place to drop another.

import { fileName } from "./bar.js";
import { button, byId, counted, element, faint, number, percent, showScreen, table, when } from "./dom.js";
import { request } from "./http.js";
import { address, session } from "./session.js";
import { sendFile } from "./upload.js";

const to = (values, words) => element("a", { href: address(values) }, words);

function fileRow(file) {
  const [feed] = file.sellers;
  const sellers = file.sellers.length > 1 && faint(counted(file.sellers.length, "seller"));
  return [
    [to({ view: "offers", feed }, fileName(file)), sellers],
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

export function showFiles() {
  const { files, uploads } = session.stored;
  const running = uploads.map(({ id, name }) => [to({ view: "upload", id }, name), "Being matched", ...Array(5).fill("")]);
  const headings = ["File", "Matched on", "Precision", "Matched", "To review", "No product", ""];
  byId("stored-files").replaceChildren(table(headings, [...running, ...files.map(fileRow)]));
  byId("stored").hidden = !files.length && !uploads.length;
  showScreen("start");
}

byId("file").onchange = ({ target }) => {
  sendFile(target.files[0]);
  target.value = ""; // so that the same file, once corrected, can be chosen again
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop" && !byId("start").hidden) sendFile(event.dataTransfer.files[0]);
  });
}
