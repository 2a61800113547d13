// A job from its submission to its report and downloads.

import { json, pathOf, request } from "./api.js";
import { $, element, fill, save, showProgress } from "./dom.js";
import { questionOf } from "./jobs.js";
import { message } from "./messages.js";

const running = $("#running");

export function hide() {
  for (const part of ["#answer", "#running", "#no-answer", "#downloads"]) $(part).hidden = true;
  $("#report").replaceChildren();
}

/** Follows the job to its end. `name` is the series', and `onEnded` is called before the report. */
export async function show(job, name, signal, onEnded) {
  const path = pathOf("jobs", job.id);
  $("#answer").hidden = false;
  $("#answer-title").textContent = "The answer";
  $("#answer-title").focus({ preventScroll: true });
  $("#answer").scrollIntoView();
  const cancel = $("button", running);
  cancel.hidden = false;
  cancel.onclick = () => request(`${path}/cancel`, { method: "POST" });
  try {
    job = await ended(job, path, signal);
    // Focus would otherwise be lost with the button.
    if (document.activeElement === cancel) $("#answer-title").focus();
    cancel.hidden = true;
    onEnded(job);
    if (job.status !== "succeeded") {
      const why = job.error ? `The job failed. ${job.error.detail}` : "The job was canceled.";
      return fill($("#no-answer"), message(why));
    }
    showProgress(running, "Drawing the report…");
    offerDownloads(path, `${(name ?? "lagsift").replace(/\.\w+$/, "")}-${job.kind}`);
    await display(await request(`${path}/report`, { signal }), questionOf(job), signal);
  } finally {
    if (!signal.aborted) running.hidden = true;
  }
}

async function ended(job, path, signal) {
  while (job.status === "queued" || job.status === "running") {
    const words = job.status === "queued" ? "Waiting for a worker…" : "Working…";
    showProgress(running, words, job.progress);
    try {
      job = await json(path, { headers: { Prefer: "wait=0.5" }, signal });
    } catch (error) {
      // A job outlasts a restart of the server, so the wait should too.
      if (error.status !== 0 && !(error.status >= 500)) throw error;
      showProgress(running, "The server is not answering. Trying again…");
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
  return job;
}

function offerDownloads(path, stem) {
  const routes = { csv: "result?table=", json: "result", html: "report" };
  $("#downloads").hidden = false;
  $("#downloads").onclick = async ({
    target: {
      dataset: { format },
    },
  }) => {
    if (format) save(await request(`${path}/${routes[format]}`), `${stem}.${format}`);
  };
}

/**
 * A frame's own request could not carry the key, so the report is fetched and then put into an
 * empty frame. That frame has the report's policy and a sandbox, and so runs no script.
 */
async function display(report, title, signal) {
  const frame = element("iframe", {
    src: "frame",
    title,
    sandbox: "allow-same-origin allow-downloads",
  });
  const loaded = new Promise((resolve) => (frame.onload = resolve));
  $("#report").replaceChildren(frame);
  const [html] = await Promise.all([report.text(), loaded]);
  signal.throwIfAborted();
  const { documentElement: root } = new frame.contentWindow.DOMParser().parseFromString(
    html,
    "text/html",
  );
  frame.contentDocument.documentElement.replaceWith(root);
  const fit = () => (frame.height = Math.ceil(root.getBoundingClientRect().height));
  fit();
  new ResizeObserver(fit).observe(root);
  // Until now the page may have been too short to scroll this far.
  if (document.activeElement === $("#answer-title")) $("#answer").scrollIntoView();
}
