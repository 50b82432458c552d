// The token travels in a header and never in a cookie, so no other site can make the browser send it.

import { element } from "./dom.js";
import { defined } from "./session.js";

export const keepToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

// XMLHttpRequest, because fetch does not tell how far an upload has come.
export function request(method, path, { query = {}, body, type = "json", onProgress, signal, timeout = 0 } = {}) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    const fail = (message, status = 0) => {
      reject(Object.assign(new Error(message), { status, mayPass: !status || status > 500 }));
    };
    const isJson = body && !(body instanceof Blob);
    call.open(method, `internal/${path}?${new URLSearchParams(defined(query))}`);
    Object.assign(call, { responseType: "blob", timeout });
    if (hasToken()) call.setRequestHeader("Authorization", `Bearer ${sessionStorage.getItem("token")}`);
    if (isJson) call.setRequestHeader("Content-Type", "application/json");
    if (onProgress) call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    signal?.addEventListener("abort", () => call.abort());
    call.onabort = () => fail("");
    call.onerror = call.ontimeout = () => fail("The service does not answer. Check that it is running.");
    call.onload = async () => {
      if (call.status < 300 && type === "blob") return resolve(call.response);
      const answer = await new Response(call.response).json().catch(() => null);
      if (call.status < 300 && (answer || call.status === 204)) resolve(answer);
      else fail(answer?.error ?? "The service's answer cannot be read.", call.status < 300 ? 0 : call.status);
    };
    call.send(isJson ? JSON.stringify(body) : body);
  });
}

// The button keeps the focus, so that a second Enter cannot reach the offer on the screen.
// It waits until the answers are `saved`.
export async function download(source, what, saved, name = what, query = {}) {
  if (source.ariaBusy) return;
  source.ariaBusy = "true";
  try {
    await saved;
    const href = URL.createObjectURL(await request("GET", `downloads/${what}`, { query, type: "blob" }));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    source.ariaBusy = null;
  }
}
