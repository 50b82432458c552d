// The catalog's duplicates, the model's changes, and its sellers.

import { showBar } from "./bar.js";
import { button, byId, capitalised, counted, element, number, table, warn, when } from "./dom.js";
import { factsOf, price } from "./draw.js";
import { request } from "./http.js";
import { changing, openList, refresh } from "./lists.js";
import { downloadButton } from "./queues.js";
import { stillOpen, to } from "./session.js";

const POLLING_PAUSE = 500; // milliseconds

const action = (words, work, className = "small") => Object.assign(button(words, changing(() => (warn(""), work())), className), { type: "button" });

export function showClusters() {
  showBar();
  const isOpen = stillOpen();
  const again = (words) => action(words, () => request("POST", "clusters/search"), "");
  openList(async (offset) => {
    const listed = await request("GET", "clusters", { query: { offset } });
    if (!isOpen()) return [listed];
    byId("list-actions").replaceChildren(listed.error ? again("Try again") : "");
    byId("list-notes").replaceChildren();
    if (!listed.status) {
      if (!listed.error) setTimeout(() => isOpen() && refresh(), POLLING_PAUSE);
      return [listed, null, listed.error || "Looking for duplicates in the catalog…"];
    }
    const { summary, waiting, unapplied } = listed.status;
    const groups = listed.clusters.map(drawCluster);
    const mergeAll = () => confirm(`Merge the ticked records of ${counted(groups.length, "cluster")}? You can undo this under Changes.`) && merge(groups);
    const doubtful = waiting > 0 && to({ view: "pairs" }, ` Mark ${counted(waiting, "doubtful pair")}.`);
    byId("list-notes").append(element("p", { className: "faint" }, summary.join(" "), doubtful));
    byId("list-actions").append(
      groups.length ? action("Merge these", mergeAll, "primary") : "",
      again(unapplied ? `Apply ${counted(unapplied, "mark")}` : "Look again"),
      Object.assign(downloadButton("Download the clusters", "duplicates.csv"), { type: "button" }),
    );
    return [listed, element("div", {}, ...groups.map(({ node }) => node)), "There is nothing to merge."];
  });
}

function drawCluster(records, place) {
  const rows = records.map((record, at) => {
    const stays = element("input", { type: "radio", name: `cluster-${place}`, checked: !at });
    const tick = element("input", { type: "checkbox", checked: true, ariaLabel: `Merge ${record.id}` });
    const title = element("span", {}, element("span", { className: "title", dir: "auto" }, record.title), element("small", {}, factsOf(record)));
    const node = element("div", { className: "tick-row" }, tick, title, price(record), element("label", { className: "faint" }, stays, " Stays"));
    return { id: record.id, stays, tick, node };
  });
  const group = { rows, node: element("div", { className: "cluster" }, element("div", {}, ...rows.map(({ node }) => node))) };
  group.node.append(action("Merge", () => merge([group])));
  return group;
}

function merge(groups) {
  const clusters = groups.flatMap(({ rows }) => {
    const ticked = rows.filter(({ tick }) => tick.checked);
    const survivor = rows.find(({ stays }) => stays.checked);
    if (ticked.length > 1 && !survivor.tick.checked) throw new Error(`${survivor.id} is to stay, but has no tick. Choose another to stay.`);
    return ticked.length > 1 ? [{ survivor_id: survivor.id, ids: ticked.map(({ id }) => id) }] : [];
  });
  return request("POST", "clusters/merge", { body: { clusters } });
}

export function showChanges() {
  showBar();
  openList(async (offset) => {
    const listed = await request("GET", "changes", { query: { offset } });
    const changeRow = ({ number: own, made_at: time, kind, summary, state }) => {
      const undo = () => confirm(`Undo this ${kind}? ${summary}`) && request("DELETE", `changes/${own}`);
      return [String(own), when(time), capitalised(kind), summary, state === "can be undone" ? action("Undo", undo) : capitalised(state)];
    };
    return [listed, table(["No.", "When", "Kind", "What", ""], listed.rows.map(changeRow)), "Nothing has been changed yet."];
  });
}

export function showSellers() {
  showBar();
  openList(async (offset) => {
    const listed = await request("GET", "sellers", { query: { offset } });
    const sellerRow = ({ seller, offers, decisions, last_feed: day }) => {
      const rename = () => {
        const name = prompt("The seller's new name", seller);
        return name && name !== seller && request("POST", "sellers/rename", { body: { old: seller, new: name } });
      };
      const remove = () => confirm(`Remove the feed of ${seller || "the unnamed seller"}? People's answers are kept.`) && request("DELETE", "sellers/feed", { query: { seller } });
      return [seller || "No seller", number(offers), number(decisions), day, [action("Rename", rename), " ", day && action("Remove the feed", remove)]];
    };
    return [listed, table(["Seller", "Offers", "Answers", "Last feed", ""], listed.rows.map(sellerRow)), "There is no seller yet."];
  });
}
