// Which screen is shown.

import { filesInView, tabOf } from "./bar.js";
import { openQueue } from "./desk.js";
import { byId, onSubmit, showScreen, warn } from "./dom.js";
import { showFiles, showFirstStep } from "./files.js";
import { download, hasToken, keepToken, request } from "./http.js";
import { showList } from "./lists.js";
import { flush } from "./outbox.js";
import { showNews, showPrices, showProduct } from "./prices.js";
import { QUEUES } from "./queues.js";
import { address, here, poll, reviewer, session } from "./session.js";
import { showChanges, showClusters, showSellers } from "./upkeep.js";
import { showUpload } from "./upload.js";

const SCREENS = {
  upload: showUpload, list: showList, news: showNews, prices: showPrices, product: showProduct,
  clusters: showClusters, changes: showChanges, sellers: showSellers,
};

session.onFailure = (error) => {
  if (error.status !== 401) return warn(error.message);
  ask("sign-in", "token");
  warn(hasToken() ? "That token is not the right one." : "");
};

function ask(screen, field) {
  session.visit++;
  showScreen(screen);
  byId(field).select();
}

function route() {
  session.visit++;
  const { view = "", feed } = here();
  for (const tab of document.querySelectorAll("[data-view]")) {
    const own = tab.dataset.view;
    tab.href = address({ view: own || undefined, feed });
    tab.ariaCurrent = Object.hasOwn(tabOf(view), own) ? "page" : null;
  }
  Object.assign(byId("reviewer"), { textContent: reviewer(), hidden: !reviewer() });
  poll(async (isOpen) => {
    session.stored = await request("GET", "files");
    if (!isOpen()) return true;
    byId("tabs").classList.toggle("unusable", Boolean(session.stored.training));
    flush();
    if (session.stored.training && view !== "upload") showFirstStep(route);
    else if (!Object.hasOwn(QUEUES, view)) (Object.hasOwn(SCREENS, view) ? SCREENS[view] : showFiles)();
    else if (reviewer()) openQueue(view);
    else ask("naming", "name");
    return true;
  }, 0);
}

function routeAfresh() {
  warn("");
  route();
}

onSubmit("token-form", () => {
  keepToken(byId("token").value.trim());
  routeAfresh();
});
onSubmit("name-form", () => {
  localStorage.setItem("reviewer", byId("name").value.trim());
  routeAfresh();
});
byId("reviewer").onclick = () => {
  byId("name").value = reviewer();
  ask("naming", "name");
};
byId("alert-close").onclick = () => warn("");
addEventListener("click", ({ target }) => {
  const what = target.dataset?.download;
  if (!what) return;
  const file = what.startsWith("results") ? filesInView()[0] : null;
  const name = file ? `${file.name.replace(/(\.\w+)?(\.gz)?$/, "")}-${what}` : what;
  download(target, what, flush(), name, { feed: file?.sellers[0] }).catch(session.onFailure);
});
addEventListener("hashchange", route);
addEventListener("click", ({ target }) => target.closest?.("a[href^='#']") && warn(""));
route();
