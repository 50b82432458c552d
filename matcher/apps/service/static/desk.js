// Working through a queue. The page holds a few questions ahead, so a key always answers the one on the screen.

import { showBar } from "./bar.js";
import { showConflict } from "./conflicts.js";
import { button, byId, counted, number, showScreen, warn } from "./dom.js";
import { request } from "./http.js";
import { bindKeys } from "./keys.js";
import { flush, listen, newKey, pending, send } from "./outbox.js";
import { QUEUES, drawEnding } from "./queues.js";
import { here, poll, reviewer, session, stillOpen } from "./session.js";

const [POLLING_PAUSE, REFRESH_PAUSE] = [250, 5_000]; // milliseconds
const PANELS = ["desk", "by-product", "proposal"];
let name, query, state, shown, drawnEnding;
let back; // the address of the list, for an offer that was opened from one
let replies = 0;
let keysAhead = []; // pressed while an undone question is on its way back

const ownPending = () => pending.filter((action) => action.queue === name);
const isUndoing = () => ownPending().some(({ body }) => body.kind === "undo");

export function openQueue(view) {
  const { feed, subject } = here();
  [name, query, back] = [view, { reviewer: reviewer(), feed }, subject && `#${here().back ?? ""}`];
  [state, shown, drawnEnding, keysAhead] = [null, null, null, []];
  showScreen("review");
  document.activeElement.blur(); // or Enter would follow the link that led here
  showBar(QUEUES[name].bar);
  draw();
  if (back) openOne(subject).catch(session.onFailure);
  else watch();
}

async function openOne(subject) {
  const isOpen = stillOpen();
  await flush();
  const [cards, { status }] = await Promise.all([
    request("GET", "offers/card", { query: { subject } }),
    request("GET", "offers/counts", { query }),
  ]);
  if (!isOpen()) return;
  if (cards.length) show({ cards, status, history: [] });
  else location.hash = back;
}

// This also tells the service that the reviewer is still there.
function watch() {
  let due = 0;
  poll(async (isOpen) => {
    if (pending.length || (state?.status && Date.now() < due)) return false;
    const before = replies;
    const fresh = await request("GET", `queues/${name}`, { query: { ...query, opening: !state?.status } });
    if (isOpen() && before === replies && !pending.length) show(fresh);
    due = Date.now() + REFRESH_PAUSE;
    return false;
  }, POLLING_PAUSE);
}

function show(fresh) {
  state = fresh;
  draw();
  while (keysAhead.length && !isUndoing()) keysAhead.shift()();
}

// The steps that can be undone, latest first, with those that are not saved yet.
function history() {
  let steps = state?.history ?? [];
  for (const { body, words } of ownPending()) {
    steps = steps.filter((step) => step.key !== body.key);
    if (words) steps = [{ key: body.key, words }, ...steps];
  }
  return steps;
}

function draw() {
  const queue = QUEUES[name];
  const answered = new Set(ownPending().flatMap(({ body }) => queue.parts?.(body.subject) ?? [body.subject]));
  const cards = (state?.cards ?? []).filter((card) => !answered.has(queue.parts?.(card.subject)[0] ?? card.subject));
  // The question on the screen stays, whatever others do meanwhile: a key may be on its way to it.
  const hasQuestion = !isUndoing() && Boolean(state?.status) && Boolean(shown || cards.length);
  for (const id of PANELS) byId(id).hidden = !hasQuestion || id !== queue.panel.id;
  byId("done").hidden = hasQuestion;
  if (!hasQuestion) shown = null;
  else if (!shown) {
    shown = queue.panel.draw(cards, queue, answer);
    getSelection().removeAllRanges();
    for (const part of byId(queue.panel.id).querySelectorAll(".card, #why")) part.scrollTop = 0;
  }
  if (!shown) drawDone(queue);
  if (state?.status) {
    const skipped = state.skipped ? ` · ${number(state.skipped)} skipped` : "";
    byId("progress-of-queue").textContent = queue.progress(state.status) + skipped;
  }
  drawFooter(queue);
}

function drawDone(queue) {
  const stage = JSON.stringify([ownPending().length, state]);
  if (stage === drawnEnding) return; // or a button would lose the focus
  drawnEnding = stage;
  drawEnding(byId("done"), ending(queue));
}

function ending(queue) {
  if (ownPending().length) return ["Saving…", [], []];
  if (state?.error) return ["The search has failed", [state.error], [button("Try again", () => ask("start"))]];
  if (!state?.status) return [`${queue.searching ?? "Loading"}…`, [], []];
  const [heading, sentences, buttons] = queue.ending(state.status, ask);
  if (state.skipped) {
    const restore = button("Go through them", () => act({ kind: "restore" }), "primary");
    return [`Done, apart from ${counted(state.skipped, "skipped question")}`, [], [restore, ...buttons]];
  }
  return state.with_others ? ["The rest is with other reviewers", [], []] : [heading, sentences, buttons];
}

function drawFooter(queue) {
  const [last] = history();
  const finish = shown && queue.finish?.(state.status);
  const hasTicks = queue.panel.id === "by-product";
  for (const id of hasTicks && shown ? [] : ["yes", "no"]) byId(id).lastChild.textContent = queue[id] ?? "";
  byId("yes").firstChild.textContent = hasTicks ? "Enter" : "Y";
  byId("no").hidden = !queue.no;
  byId("tick-hint").hidden = !hasTicks;
  for (const id of ["yes", "no", "skip"]) byId(id).disabled = !shown && !isUndoing();
  byId("yes").hidden = !queue.yes;
  byId("pick-hint").hidden = Boolean(queue.yes);
  byId("skip").hidden = byId("undo").hidden = Boolean(back);
  byId("back").hidden = !back;
  byId("undo").disabled = !last;
  byId("last").textContent = [last?.words, last?.settled > 0 && `settled ${counted(last.settled, "offer")}`].filter(Boolean).join(" · ");
  Object.assign(byId("finish"), { hidden: !finish, textContent: finish?.[0], onclick: () => ask(finish[1]) });
}

async function ask(what, body = {}) {
  const isOpen = stillOpen();
  try {
    await flush();
    const fresh = await request("POST", `queues/${name}/${what}`, { query, body });
    if (!isOpen()) return;
    [shown, replies] = [null, replies + 1];
    warn("");
    show(fresh);
  } catch (error) {
    session.onFailure(error);
  }
}

function act(body, words) {
  send({ queue: name, query, body: { key: newKey(), ...body }, words });
  shown = null;
  document.activeElement.blur(); // or Enter would press the last button again
  if (back) location.hash = back;
  else draw();
}

function answer(given, words) {
  act({ kind: "answer", subject: shown.subject, seen: shown.seen, ...given }, words);
}

function whenShown(work) {
  if (isUndoing()) keysAhead.push(() => whenShown(work));
  else if (shown) work();
}

listen((action, fresh) => {
  replies++;
  for (const conflict of fresh?.conflicts ?? []) showConflict(action, conflict);
  if (byId("review").hidden || action.queue !== name || back) return;
  if (!fresh && name === "proposals") shown = null; // the refused one comes back, to be corrected
  show(fresh && action.query.feed === query.feed ? fresh : state);
});

const once = (work) => (event) => event.detail < 2 && work(); // a double click must not answer the next question too
byId("yes").onclick = once(() => whenShown(() => QUEUES[name].panel.yes()));
byId("no").onclick = once(() => whenShown(() => QUEUES[name].panel.no()));
byId("skip").onclick = () => whenShown(() => act({ kind: "skip", subject: shown.subject }, "Skipped"));
byId("back").onclick = () => (location.hash = back);
byId("undo").onclick = function undo() {
  const [last] = history();
  if (keysAhead.length) keysAhead.push(undo);
  else if (last) act({ kind: "undo", key: last.key });
};
bindKeys(() => QUEUES[name].panel, whenShown);
