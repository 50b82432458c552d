// The strip above a queue or a list: the counts, the open file, its precision and its downloads.

import { byId, number, percent, setOptions } from "./dom.js";
import { address, go, here, session, to } from "./session.js";

const ALL = "all";
// Under each tab, its views. The first is the tab's own.
export const TABS = [
  { products: "By product", offers: "One by one", list: "" },
  { news: "What changed", prices: "Table", product: "" },
  { clusters: "Result", pairs: "Doubtful pairs", sample: "Sample" },
  { changes: "Changes", sellers: "Sellers" },
  { "": "", upload: "" },
];
export const tabOf = (view) => TABS.find((views) => Object.hasOwn(views, view)) ?? { [view]: "" };
const DECISIONS = ["match", "review", "none"];

export const openFile = () => session.stored.files.find((file) => file.sellers.includes(here().feed));
export const filesInView = () => (openFile() ? [openFile()] : session.stored.files);

export function fileName({ name, sellers }) {
  return sellers.length === 1 && ![name, ""].includes(sellers[0]) ? `${sellers[0]}: ${name}` : name;
}

export function showBar({ hasCounts = false, hasFile = false } = {}) {
  const { files } = session.stored;
  byId("bar").hidden = false;
  byId("counts").hidden = byId("shares").hidden = !hasCounts;
  const views = Object.entries(tabOf(here().view)).filter(([, words]) => words);
  const tab = ([view, words]) => Object.assign(to({ view, feed: here().feed }, words), { ariaCurrent: view === here().view ? "page" : null });
  byId("subtabs").replaceChildren(...views.map(tab));
  byId("scope").hidden = !hasFile || !files.length;
  byId("downloads").hidden = !hasCounts || filesInView().length !== 1;
  byId("progress-of-queue").textContent = "";
  const options = files.map((file, place) => [String(place), fileName(file)]);
  const chosen = filesInView().length === 1 ? String(files.indexOf(filesInView()[0])) : ALL;
  setOptions(byId("file-choice"), files.length > 1 ? [[ALL, "All files"], ...options] : options, chosen);
  const asked = [...new Set(filesInView().map((file) => file.precision))].sort().map(percent);
  byId("asked-precision").textContent = `Precision ${asked.join(" and ")}`;
  const judged = hasCounts && filesInView().length === 1 ? filesInView()[0].judge : "";
  Object.assign(byId("judge-summary"), { textContent: judged, hidden: !judged });
  for (const count of document.querySelectorAll("[data-list]")) {
    count.href = address({ view: "list", decision: count.dataset.list, feed: here().feed });
    count.ariaCurrent = here().view === "list" && here().decision === count.dataset.list ? "page" : null;
  }
}

export function drawCounts(counts) {
  for (const decision of DECISIONS) {
    byId(`count-${decision}`).textContent = number(counts[decision]);
    byId(`share-${decision}`).style.flexGrow = counts[decision];
  }
}

byId("file-choice").onchange = ({ target }) => {
  const { view, decision } = here();
  target.blur();
  go({ view, decision, feed: session.stored.files[target.value]?.sellers[0] });
};
