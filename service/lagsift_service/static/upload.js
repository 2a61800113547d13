// From a file to a stored series: choosing or dropping it, and settling how it is read.

import { json, orGone, pathOf, Problem, query, request } from "./api.js";
import { $, latest, showProgress } from "./dom.js";
import { Fields, fromSchema } from "./fields.js";

const form = $("#reading");
const uploading = $("#uploading");
const fields = new Fields(form);
const newest = latest();
/** For each series that was read in this tab: its file, its options, and whether a job used it. */
const sources = new Map();
let file, seriesId, go;

export function setUp(contract, navigate) {
  go = navigate;
  const options = contract.paths["/v1/series"].post.parameters.filter(
    (option) => option.in === "query" && option.name !== "name",
  );
  fields.lay([
    $(".more .fields", form),
    options.map(({ name, schema }) => fromSchema(name, schema)),
  ]);
  form.onsubmit = (event) => {
    event.preventDefault();
    return read();
  };
  $("button", uploading).onclick = () => go({});
  $("#choose").onclick = () => $("#file").click();
  $("#file").onchange = ({ target }) => {
    const [chosen] = target.files;
    target.value = ""; // So that the same file, once corrected, can be chosen again.
    return chosen && take(chosen);
  };
  $("#example").onclick = async () => take(new File([await request("example.csv")], "example.csv"));
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    const [dropped] = event.dataTransfer.files;
    document.body.classList.remove("dragging");
    if (!dropped) return;
    event.preventDefault();
    return take(dropped);
  };
}

/** Offers to read a series again, which is possible while this tab holds its file. */
export function show(id) {
  newest();
  const source = sources.get(id);
  [file, seriesId] = [source?.file, id];
  uploading.hidden = true;
  form.hidden = !source;
  fields.clearRefusal();
  form.reset();
  fields.write(source?.options ?? {});
  $("#head").open = $(".more", form).open = false;
  if (file) showHead();
}

export function keep(id) {
  if (sources.has(id)) sources.get(id).used = true;
}

/** What takes the user to a reading option, or null if that is not possible. */
export const wayTo = (name) => (file && fields.get(name) ? () => fields.reveal(name) : null);

async function take(chosen) {
  await go({});
  file = chosen;
  $("#data").classList.add("filled");
  $("#data-title").textContent = file.name;
  $("#data-title").focus();
  showHead();
  await read();
}

async function read() {
  const signal = newest();
  const onProgress = (sent) =>
    sent < 1 ? showProgress(uploading, "Sending…", sent) : showProgress(uploading, "Reading…");
  try {
    onProgress(0);
    const options = fields.read();
    await file.slice(0, 1).text().catch(unreadable);
    const path = `v1/series?${query({ ...options, name: file.name })}`;
    const { id } = await json(path, { method: "POST", body: file, signal, onProgress });
    const earlier = seriesId && !sources.get(seriesId).used && seriesId;
    sources.set(id, { file, options });
    await go({ series: id }, { replace: true });
    $("#data-title").focus();
    if (earlier) await request(pathOf("series", earlier), { method: "DELETE" }).catch(orGone);
  } catch (error) {
    if (signal.aborted) return;
    uploading.hidden = true;
    form.hidden = false;
    $("#head").open = true;
    fields.refuse(error);
  }
}

function unreadable() {
  const detail =
    "The file has changed or moved since you chose it, or is a folder. Choose it again.";
  throw new Problem({ detail });
}

/** Options name columns and count lines, so it helps to see them. */
async function showHead() {
  const text = await file
    .slice(0, 4000)
    .text()
    .catch(() => "");
  $("#head").hidden = !text || text.includes("\0");
  $("#head pre").textContent = text.split(/\r\n?|\n/, 12).join("\n");
}
