// A stored series: its plot, and how it was read.

import { json, pathOf, query } from "./api.js";
import { charts } from "./chart.js";
import { $, element, fill, latest } from "./dom.js";
import { message } from "./messages.js";
import { wayTo } from "./upload.js";
import { count, duration, moment, time } from "./words.js";

const MOST_PLOTTED = 4;
const MOST_NAMED = 20;
const ROLES = { value: "Values", time: "Time", group: "Groups", ignored: "Others" };

const groupShown = $("#group-shown");
const newest = latest();
let series, target;

/** With null, the invitation to choose a file. */
export function show(info) {
  newest();
  series = info;
  $("#data").classList.toggle("filled", Boolean(info));
  $("#data-title").textContent = info ? (info.name ?? "A series without a name") : "Your data";
  $("#series").hidden = $("#kept").hidden = !info;
  $("#charts").replaceChildren();
  if (!info) return;
  $("#facts").textContent = facts(info);
  $("#kept span").textContent = `The server keeps this series until ${moment(info.expires_at)}.`;
  $("#group-choice").hidden = info.groups.length < 2;
  groupShown.replaceChildren();
  for (const { label } of info.groups) groupShown.add(new Option(label, label));
  groupShown.onchange = () => plot(target);
  fill($("#roles"), roles(info));
  const link = (name, words) =>
    wayTo(name) && element("button", { class: "link", click: wayTo(name) }, words);
  fill(
    $("#notes"),
    info.notes.map((note) => element("li", {}, message(note.message, link))),
  );
}

/** Draws this column large and a few others small, and gives the preview. */
export async function plot(column) {
  target = column;
  const names = new Set([target, ...series.columns.map(({ name }) => name)]);
  const group = series.groups[groupShown.selectedIndex];
  const options = {
    columns: [...names].slice(0, MOST_PLOTTED),
    group: group?.label,
  };
  const path = `${pathOf("series", series.id)}/preview?${query(options)}`;
  const preview = await json(path, { signal: newest() });
  const end = group?.last_time ?? series.time?.last ?? (group ?? series).length;
  const more = names.size - MOST_PLOTTED;
  const hint = `${count(more, "more column")}. To see one, choose it as the target below.`;
  $("#charts").replaceChildren(
    ...charts(preview, end),
    more > 0 ? element("p", { class: "hint" }, hint) : "",
  );
  return preview;
}

function facts({ length, time: axis, groups }) {
  const runs = groups.length > 1 ? ` in ${count(groups.length, "group")}` : "";
  const span = axis && `${duration(axis)} apart, from ${time(axis.first)} to ${time(axis.last)}`;
  return `${count(length, "step")}${runs}, ${span || "one for each row"}.`;
}

/** Each name has a box of its own, since it may hold commas and brackets. */
function roles({ roles, columns, length }) {
  const box = ({ name, count: present }) => {
    const gaps = present < length && ` ${(length - present).toLocaleString("en")} missing`;
    return element("span", { class: "column" }, name, element("span", { class: "hint" }, gaps));
  };
  return Object.entries(ROLES).flatMap(([role, heading]) => {
    const own = role === "value" ? columns : roles.filter((one) => one.role === role);
    const more = own.length > MOST_NAMED && `and ${own.length - MOST_NAMED} more`;
    const names = element("dd", {}, own.slice(0, MOST_NAMED).map(box), more);
    return own.length ? [element("dt", {}, heading), names] : [];
  });
}
