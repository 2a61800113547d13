// The question: its kind, target and settings, from the contract's schemas and the series.

import { json, Problem } from "./api.js";
import { $, element } from "./dom.js";
import { choice, Fields, fromSchema, ticks } from "./fields.js";
import { mentions } from "./messages.js";
import { plot } from "./series.js";
import { duration, QUESTIONS } from "./words.js";

const UNFOLDED_QUESTIONS = 4;
const MAIN_FIELDS = [
  "target",
  "horizon",
  "holdout",
  "group",
  "over",
  "of",
  "given",
  "columns",
  "known_inputs",
  "inputs",
];
const LAST_FIELDS = ["theiler", "pairs", "seed"];
const CARRIED_OVER = ["horizon", "holdout", "inputs"];
/** A natural stretch to forecast, by the size of a step. Any other gets 12 steps. */
const HORIZONS = { "15 minutes": 96, "30 minutes": 48, "1 hour": 24, "1 day": 14, "1 weekday": 10 };

const KNOWN_AHEAD =
  "Only their past is used. If you know a column's future, such as a price, add it to the file in final rows where the target is blank.";

const form = $("#question");
const fields = new Fields(form);
/** What the user has set by hand. It outlasts a change of target or question. */
let chosen = {};
let specs, series, blankAtEnd, target;

const kind = () => $("#kinds :checked").value;
const names = () => series.columns.map(({ name }) => name);
const groupLength = () => series.length / Math.max(series.groups.length, 1);
/** A long blank at a column's end is a sensor that stopped, and no request for a forecast. */
const stepsToFill = (name) => (blankAtEnd.get(name) < groupLength() / 4 ? blankAtEnd.get(name) : 0);

export function setUp(contract, onSubmitted) {
  const { schemas } = contract.components;
  const { mapping } = schemas.JobRequest.properties.analysis.discriminator;
  // A batch is not a question of its own here, but the setting `over` of any other.
  const kinds = [...new Set([...Object.keys(QUESTIONS), ...Object.keys(mapping)])].filter(
    (one) => one !== "batch",
  );
  specs = Object.fromEntries(kinds.map((one) => [one, schemas[mapping[one].split("/").pop()]]));
  const [unfolded, folded] = form.querySelectorAll(".choices");
  kinds.forEach((one, place) => (place < UNFOLDED_QUESTIONS ? unfolded : folded).append(card(one)));

  form.onchange = ({ target: { name } }) => {
    if (name === "kind") return lay();
    if (name === "over") return adapt();
    if (name !== "target") return;
    target = fields.get("target").read();
    suggest();
    return plot(target);
  };
  form.oninput = ({ target: edited }) => {
    const { name } = edited.closest(".ticks") ?? edited;
    if (CARRIED_OVER.includes(name)) chosen[name] = fields.get(name).read();
    describeHorizon();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      const body = JSON.stringify({ series: series.id, analysis: spec() });
      const headers = { "Content-Type": "application/json" };
      const job = await json("v1/jobs", { method: "POST", headers, body });
      fields.clearRefusal();
      onSubmitted(job);
    } catch (error) {
      fields.refuse(error);
    } finally {
      form.ariaBusy = "false";
    }
  };
}

/** Starts a question about a series, or shows the one that a job asked. With null, hides it. */
export async function show(info, asked = {}) {
  const { analysis, over = info?.groups.length ? "groups" : "columns" } = asked;
  const values = analysis ? { ...analysis, over } : asked;
  $("#ask").hidden = true;
  if (!(series = info)) return;
  const first = values.target ?? names()[0];
  blankAtEnd = new Map(Object.entries((await plot(first)).blank_at_end));
  // Final rows in which some columns are blank, all alike, ask for those columns' future.
  const unknown = names().filter(stepsToFill);
  target = values.target ?? (new Set(unknown.map(stepsToFill)).size === 1 ? unknown[0] : first);
  if (target !== first) await plot(target);
  const radios = [...form.elements.kind];
  const network = radios.find(({ value }) => value === "network");
  network.closest("label").hidden = names().length < 2;
  const radio = radios.find(({ value }) => value === values.kind) ?? radios[0];
  radio.checked = true;
  $("#kinds details").open = Boolean(radio.closest("details"));
  chosen = {};
  lay();
  if (values.kind) fields.write({ inputs: [], known_inputs: [], horizon: undefined, ...values });
  adapt();
  $("#ask").hidden = false;
}

/** Shows why a job failed, if a setting can change that. */
export function offerRemedies(detail) {
  if (mentions(detail).some(({ name }) => fields.get(name))) fields.refuse(new Problem({ detail }));
}

function card(one) {
  const [question, hint] = QUESTIONS[one] ?? [specs[one].description, ""];
  return element(
    "label",
    {},
    element("input", { type: "radio", name: "kind", value: one }),
    element("b", {}, question),
    element("span", { class: "hint" }, hint),
  );
}

function spec() {
  const { over, ...settings } = fields.read();
  const analysis = { kind: kind(), ...settings };
  return over ? { kind: "batch", over, analysis } : analysis;
}

function lay() {
  const { properties } = specs[kind()];
  const others = Object.keys(properties).filter(
    (name) => ![...MAIN_FIELDS, ...LAST_FIELDS].includes(name),
  );
  const controls = (names) =>
    names.flatMap(
      (name) => ((name in properties || name === "over") && control(name, properties)) || [],
    );
  fields.lay(
    [$("#main-fields"), controls(MAIN_FIELDS)],
    [$(".more .fields", form), controls([...others, ...LAST_FIELDS])],
  );
  suggest();
}

/** Nothing where this series leaves no choice. */
function control(name, properties) {
  const [several, groups] = [names().length > 1, series.groups.map(({ label }) => label)];
  const options = (values) => values.map((value) => [value, value]);
  switch (name) {
    case "kind":
      return null;
    case "target":
      return several && choice(name, options(names()));
    case "inputs": {
      const untried = properties.known_inputs && !names().some(stepsToFill);
      return several && ticks(name, names(), untried ? KNOWN_AHEAD : undefined);
    }
    case "columns":
      return several && ticks(name, names());
    case "known_inputs":
      // Only a column that goes on after another has ended can be known in advance.
      return new Set(blankAtEnd.values()).size > 1 && ticks(name, [...blankAtEnd.keys()]);
    case "group":
      return (
        groups.length > 1 &&
        choice(name, [[undefined, "every group"], ...options(groups)], "The group to forecast.")
      );
    case "over": {
      // A forecast already answers for each group.
      const ways = [
        groups.length > 1 && !properties.group && ["groups", "each group on its own"],
        several && properties.target && ["columns", "each column in turn"],
      ].filter(Boolean);
      return (
        ways.length > 0 &&
        choice(name, [[undefined, properties.target ? "the target" : "the whole series"], ...ways])
      );
    }
    default:
      return fromSchema(name, properties[name]);
  }
}

/** Fills in what a newcomer most likely means, for this target. */
function suggest() {
  const stretch = (series.time && HORIZONS[duration(series.time)]) ?? 12;
  // Columns that go on for a while after the target has ended hold what is known in advance.
  const known = stepsToFill(target) ? [...blankAtEnd].filter(([, blank]) => !blank) : [];
  // An input with many gaps would cost the analysis most of its rows.
  const { count } = series.columns.find(({ name }) => name === target);
  const complete = series.columns.filter((column) => column.count >= 0.9 * count);
  const offered = kind() === "lag_selection" && complete.length <= 5 ? complete : [];
  fields.write({
    target,
    horizon: known.length ? stepsToFill(target) : Math.min(stretch, Math.ceil(groupLength() / 4)),
    known_inputs: known.map(([name]) => name),
    inputs: offered.map(({ name }) => name),
    columns: names(),
    of: { [target]: [1] },
    given: { [target]: [0] },
    ...chosen,
  });
  adapt();
}

/** Keeps the controls consistent with the target. Over columns there is no one target. */
function adapt() {
  const lone = fields.get("over")?.read() !== "columns";
  const shown = { target: lone, inputs: lone, known_inputs: lone && blankAtEnd.get(target) > 0 };
  for (const name in shown) {
    const control = fields.get(name);
    if (control) control.root.hidden = !shown[name];
    control?.except?.(target);
  }
  describeHorizon();
}

function describeHorizon() {
  const horizon = fields.get("horizon");
  if (!horizon || !series.time || series.time.unit === "number") return;
  const steps = Number(horizon.read() ?? 1);
  $(".hint", horizon.root).textContent =
    steps > 0 ? `That is ${duration(series.time, steps)}.` : "";
}
