// The token travels in a header and never in a cookie, so no other site can make the browser send it.

export const keepToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

// XMLHttpRequest, because fetch does not tell how far an upload has come.
export function request(method, path, { query = {}, body, type = "json", onProgress, signal } = {}) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    const fail = (message, status = 0) => reject(Object.assign(new Error(message), { status }));
    const isJson = body && !(body instanceof Blob);
    call.open(method, `internal/uploads${path}?${new URLSearchParams(query)}`);
    call.responseType = "blob";
    if (hasToken()) call.setRequestHeader("Authorization", `Bearer ${sessionStorage.getItem("token")}`);
    if (isJson) call.setRequestHeader("Content-Type", "application/json");
    if (onProgress) call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    signal?.addEventListener("abort", () => call.abort());
    call.onabort = () => fail("");
    call.onerror = () => fail("The service does not answer. Check that it is running, then try again.");
    call.onload = async () => {
      if (call.status < 300 && type === "blob") return resolve(call.response);
      const answer = await new Response(call.response).json().catch(() => null);
      if (call.status < 300) resolve(answer);
      else fail(answer?.error ?? `The service answered with status ${call.status}.`, call.status);
    };
    call.send(isJson ? JSON.stringify(body) : body);
  });
}
