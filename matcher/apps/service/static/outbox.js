// Actions wait here, through a reload too, and are sent in order until each is answered. Their keys make a repeat safe.

import { byId, counted } from "./dom.js";
import { request } from "./http.js";
import { pause, session } from "./session.js";

const PATIENCE = 20_000; // milliseconds
const [FIRST_RETRY, LAST_RETRY] = [300, 3_000];

// Each has a `queue`, a `query` and a `body`.
export const pending = JSON.parse(sessionStorage.getItem("outbox") ?? "[]");
let sending = null;
let onReply = () => {};

export const listen = (listener) => (onReply = listener);
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("_");

export function send(action) {
  pending.push(action);
  changed();
  flush();
}

// Resolves when all is saved, or the token is needed.
export function flush() {
  return (sending ??= sendAll().finally(() => (sending = null)));
}

async function sendAll() {
  for (let wait = FIRST_RETRY; pending.length; ) {
    const [action] = pending;
    const { queue, query, body } = action;
    let state = null;
    try {
      state = await request("POST", `queues/${queue}/actions`, { query, body, timeout: PATIENCE });
    } catch (error) {
      if (error.status === 401) return session.onFailure(error);
      if (error.mayPass) {
        changed(error.message);
        await pause((wait = Math.min(2 * wait, LAST_RETRY)));
        continue;
      }
      session.onFailure(error);
    }
    pending.shift();
    changed();
    onReply(action, state);
  }
}

function changed(problem = "") {
  sessionStorage.setItem("outbox", JSON.stringify(pending));
  const words = problem ? `${counted(pending.length, "answer")} not saved yet. Trying again…` : "Saving…";
  const shown = { textContent: pending.length ? words : "", title: problem, className: problem && "failing" };
  Object.assign(byId("saving"), shown);
}

addEventListener("beforeunload", (event) => pending.length && event.preventDefault());
