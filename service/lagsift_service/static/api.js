// The public API. The key travels only in a header and is kept only in this origin's storage: with
// no cookie, there is nothing that another site could make the browser send.

import { $ } from "./dom.js";

const KEY = "lagsift key";
const NO_ANSWER = "The server did not answer. Check that it is running, then try again.";

export const storedKey = () => localStorage.getItem(KEY);
export const forgetKey = () => localStorage.removeItem(KEY);

/** Problem details, as the API sends them. With no answer at all, the status is 0. */
export class Problem extends Error {
  constructor({ status = 0, detail = NO_ANSWER }) {
    super(detail);
    this.status = status;
  }
}

/** The body of the answer, as a Blob. Where a key is needed, it asks for one and tries again. */
export async function request(path, options = {}) {
  for (;;) {
    const key = storedKey();
    const { status, response } = await send(path, key, options);
    if (status >= 200 && status < 300) return response;
    if (status === 401) await askForKey(key);
    else throw await problemIn(response, status);
  }
}

export async function json(path, options = {}) {
  const answer = JSON.parse(await (await request(path, options)).text());
  options.signal?.throwIfAborted();
  return answer;
}

export const pathOf = (resource, id) => `v1/${resource}/${encodeURIComponent(id)}`;

/** A query without what is unset. A list repeats its name. */
export const query = (options) =>
  new URLSearchParams(
    Object.entries(options).flatMap(([name, values]) =>
      [values ?? []].flat().map((value) => [name, value]),
    ),
  );

/** For `catch`: what has expired or been deleted becomes null. */
export function orGone(error) {
  if (error.status !== 404) throw error;
  return null;
}

// Unlike fetch, XMLHttpRequest reports the progress of an upload.
function send(path, key, { method = "GET", headers = {}, body, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const call = new XMLHttpRequest();
    call.open(method, path);
    call.responseType = "blob";
    if (key) call.setRequestHeader("Authorization", `Bearer ${key}`);
    for (const header of Object.entries(headers)) call.setRequestHeader(...header);
    if (onProgress) call.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    const abort = () => call.abort();
    signal?.addEventListener("abort", abort);
    call.onloadend = () => {
      signal?.removeEventListener("abort", abort);
      if (signal?.aborted) reject(signal.reason);
      else if (call.status) resolve(call);
      else reject(new Problem({}));
    };
    call.send(body);
  });
}

async function problemIn(body, status) {
  // A proxy in front of the server writes its errors in its own way.
  if (body.type === "application/problem+json") return new Problem(JSON.parse(await body.text()));
  return new Problem({ status, detail: `The server answered with status ${status}. Try again.` });
}

let asking = null;

/** Requests that are refused together wait for the one answer. */
function askForKey(refusedKey) {
  if (storedKey() !== refusedKey) return null;
  return (asking ??= new Promise((resolve) => {
    const [form, input] = [$("#key"), $("#key-text")];
    forgetKey();
    form.hidden = false;
    $("#key-refused").hidden = !refusedKey;
    input.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      // A header holds only ASCII, and a pasted key often brings spaces that cannot be seen.
      localStorage.setItem(KEY, input.value.replace(/[^ -~]/g, "").trim() || "none");
      form.reset();
      form.hidden = true;
      $("#forget").hidden = false;
      asking = null;
      resolve();
    };
  }));
}
