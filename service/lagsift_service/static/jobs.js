// The list of recent jobs.

import { json, orGone, pathOf, request } from "./api.js";
import { $, element, latest } from "./dom.js";
import { moment, QUESTIONS } from "./words.js";

const AT_A_TIME = 8;
const MOST = 500;
const STATES = { queued: "waiting", running: "running", failed: "failed", canceled: "canceled" };

const newest = latest();
const seriesNames = new Map();
let limit = AT_A_TIME;
let timer, onDeleted;

export function setUp(whenDeleted) {
  onDeleted = whenDeleted;
  $("#older").onclick = () => {
    limit = Math.min(limit + 3 * AT_A_TIME, MOST);
    return refresh();
  };
}

export async function refresh() {
  const signal = newest();
  clearTimeout(timer);
  const { jobs, next_cursor } = await json(`v1/jobs?limit=${limit}`, { signal });
  const rows = await Promise.all(jobs.map(row));
  signal.throwIfAborted();
  const focused = document.activeElement.id;
  $("#recent ul").replaceChildren(...rows);
  if (focused.includes("job_")) document.getElementById(focused)?.focus();
  $("#recent").hidden = !jobs.length;
  $("#older").hidden = !next_cursor || limit === MOST;
  // Nobody asked for this refresh, so its failure is not worth a message.
  if (jobs.some((job) => !job.finished_at))
    timer = setTimeout(() => refresh().catch(() => {}), 3000);
}

export function questionOf({ kind, analysis }) {
  if (kind !== "batch") return QUESTIONS[kind]?.[0] ?? kind;
  const each = { groups: "Each group", columns: "Each column" }[analysis.over] ?? "Each series";
  return `${each}: ${questionOf(analysis.analysis)}`;
}

async function row(job) {
  const { target } = job.analysis.analysis ?? job.analysis;
  const facts = [await nameOf(job.series_id), target, moment(job.created_at), STATES[job.status]];
  const question = questionOf(job);
  const click = async () => {
    if (!confirm(`Delete “${question}” and its result?`)) return;
    await request(pathOf("jobs", job.id), { method: "DELETE" }).catch(orGone);
    $("#recent-title").focus();
    await Promise.all([onDeleted(job), refresh()]);
  };
  return element(
    "li",
    {},
    element("a", { id: `open-${job.id}`, href: `#job=${job.id}` }, question),
    element("span", { class: "hint" }, facts.filter(Boolean).join(" · ")),
    element(
      "button",
      { id: `delete-${job.id}`, class: "link", "aria-label": `Delete ${question}`, click },
      "Delete",
    ),
  );
}

function nameOf(id) {
  if (id && !seriesNames.has(id)) {
    seriesNames.set(
      id,
      json(pathOf("series", id)).then(
        ({ name }) => name,
        () => null,
      ),
    );
  }
  return seriesNames.get(id);
}
