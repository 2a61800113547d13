// The page. Its address says what it shows, `#series=ID` or `#job=ID`, and never changes anything:
// a link from elsewhere can only open what is already the user's.

import * as answer from "./answer.js";
import { forgetKey, json, orGone, pathOf, request, storedKey } from "./api.js";
import { $, fill, latest } from "./dom.js";
import * as jobs from "./jobs.js";
import { message } from "./messages.js";
import * as question from "./question.js";
import * as series from "./series.js";
import * as upload from "./upload.js";

const newest = latest();
const place = () => new URLSearchParams(location.hash.slice(1));
let shown = null;

/** With `job`, the one that was just submitted, the series and the question stay as they are. */
function go(to, { replace = !location.hash, job } = {}) {
  const hash = String(new URLSearchParams(to));
  history[replace ? "replaceState" : "pushState"](null, "", hash ? `#${hash}` : "./");
  return show(job);
}

async function show(job) {
  const signal = newest();
  fill($("#trouble"));
  answer.hide();
  if (!job) {
    const id = place().get("job");
    job = id && (await json(pathOf("jobs", id), { signal }));
    await showSeries(job, signal);
  }
  if (!job) return;
  upload.keep(job.series_id);
  await answer.show(job, shown?.name, signal, ended);
}

/** Some refusals come only from the work itself. Their remedies belong with the question too. */
function ended({ error }) {
  if (error && shown) question.offerRemedies(error.detail);
  jobs.refresh();
}

async function showSeries(job, signal) {
  const id = job ? job.series_id : place().get("series");
  const wanted = id && json(pathOf("series", id), { signal });
  // A result outlasts its series.
  shown = wanted && (await (job ? wanted.catch(orGone) : wanted));
  upload.show(shown?.id);
  series.show(shown);
  document.title = shown?.name ? `${shown.name} · lagsift` : "lagsift";
  await question.show(shown, job?.analysis);
  signal.throwIfAborted();
}

function report(error) {
  if (error.name === "AbortError") return;
  fill($("#trouble"), message(error.message));
  $("#trouble").scrollIntoView({ block: "center" });
}

async function start() {
  $("#forget").hidden = !storedKey();
  $("#forget").onclick = () => {
    forgetKey();
    location.replace("./");
  };
  // Listing the jobs also finds out whether a key is needed, before any file is sent.
  const [contract] = await Promise.all([json("openapi.json"), jobs.refresh()]);
  upload.setUp(contract, go);
  question.setUp(contract, (job) => Promise.all([go({ job: job.id }, { job }), jobs.refresh()]));
  jobs.setUp(({ id }) => id === place().get("job") && go(shown ? { series: shown.id } : {}));
  $("#kept button").onclick = async () => {
    await request(pathOf("series", shown.id), { method: "DELETE" }).catch(orGone);
    await go({}, { replace: true });
    $("#data-title").focus();
  };
  addEventListener("popstate", () => show());
  $("main").hidden = false;
  await show();
}

// Every action is async, so whatever it has no better place for ends up here.
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError" || "status" in event.reason) event.preventDefault();
  report(event.reason);
});
start();
