// Form controls made from the contract's schemas, and refusals shown beside them.

import { Problem } from "./api.js";
import { $, element, fill } from "./dom.js";
import { mentions, message } from "./messages.js";
import { hasLabel, hintOf, labelOf, valueInWords } from "./words.js";

/** The controls of one form. Each has `name`, `root`, `read()` and `write(value)`. */
export class Fields {
  #form;
  #controls = new Map();
  #moved = [];

  constructor(form) {
    this.#form = form;
  }

  /** Replaces the controls. Each entry is an element, and the controls to put in it. */
  lay(...entries) {
    this.clearRefusal();
    this.#controls = new Map(entries.flatMap(([, own]) => own.map((one) => [one.name, one])));
    for (const [place, own] of entries) place.replaceChildren(...own.map((one) => one.root));
  }

  get(name) {
    return this.#controls.get(name);
  }

  write(values) {
    for (const [name, value] of Object.entries(values)) this.get(name)?.write(value);
  }

  /** The values that are set. One that cannot be parsed is refused, as the server would. */
  read() {
    const shown = [...this.#controls.values()].filter(({ root }) => !root.hidden);
    const values = shown.map((control) => [control.name, control.read()]);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }

  /** Unfolds the form as far as one control. */
  reveal(name) {
    const { root } = this.get(name);
    root.closest("details")?.setAttribute("open", "");
    $("input, select", root).focus();
  }

  /** Shows the message, and moves the controls that it names to just under it. */
  refuse(problem) {
    if (!(problem instanceof Problem)) throw problem;
    this.clearRefusal();
    const remedies = mentions(problem.message).filter(({ name }) => this.get(name));
    const controls = [...new Set(remedies.map(({ name }) => this.get(name)))];
    for (const { root } of controls) {
      const mark = new Text();
      root.replaceWith(mark);
      this.#moved.push([mark, root]);
    }
    for (const { name, value } of remedies) if (value) this.#offer(this.get(name), value);
    const bold = (name, label) => this.get(name) && element("b", {}, label);
    const box = $(".refusal", this.#form);
    fill(
      box,
      element("p", { role: "alert" }, message(problem.message, bold)),
      controls.length > 0 &&
        element(
          "div",
          { class: "fields" },
          controls.map(({ root }) => root),
        ),
    );
    box.focus();
  }

  clearRefusal() {
    for (const [mark, root] of this.#moved.splice(0)) {
      for (const offer of root.querySelectorAll("button")) offer.remove();
      mark.replaceWith(root);
    }
    fill($(".refusal", this.#form));
  }

  #offer(control, value) {
    const click = () => {
      control.write(value);
      this.#form.requestSubmit();
    };
    const words = `Use “${valueInWords(value)}”`;
    const label = `${words} for ${labelOf(control.name)}`;
    control.root.append(element("button", { type: "button", click, "aria-label": label }, words));
  }
}

let made = 0;

function field(name, hint, input, methods) {
  const id = `field-${made++}`;
  const group = input.matches(".ticks");
  const root = element(
    group ? "fieldset" : "div",
    { class: "field" },
    group ? element("legend", {}, labelOf(name)) : element("label", { for: id }, labelOf(name)),
    input,
    element(
      "p",
      { class: "hint", id: `${id}-hint` },
      message(hint ?? "", (other, label) => hasLabel(other) && `“${label}”`),
    ),
  );
  Object.assign(input, { id, name });
  (group ? root : input).setAttribute("aria-describedby", `${id}-hint`);
  return { name, root, ...methods };
}

/** One of some `[value, words]`. */
export function choice(name, options, hint = hintOf(name)) {
  const select = element(
    "select",
    {},
    options.map(([, words]) => element("option", {}, words)),
  );
  return field(name, hint, select, {
    read: () => options[select.selectedIndex]?.[0],
    write(value) {
      const place = options.findIndex(([own]) => String(own) === String(value));
      select.selectedIndex = Math.max(place, 0);
    },
  });
}

/** Any of some columns. `except(column)` takes one off the list. */
export function ticks(name, columns, hint = hintOf(name)) {
  const boxes = columns.map(() => element("input", { type: "checkbox" }));
  const labels = boxes.map((box, place) => element("label", {}, box, " ", columns[place]));
  return field(name, hint, element("div", { class: "ticks" }, labels), {
    read: () => columns.filter((_, place) => boxes[place].checked && !labels[place].hidden),
    except: (column) =>
      labels.forEach((label, place) => (label.hidden = columns[place] === column)),
    write(values) {
      boxes.forEach((box, place) => (box.checked = Boolean(values?.includes(columns[place]))));
    },
  });
}

/** The control that suits a property of a schema. Left blank, the server's default holds. */
export function fromSchema(name, property, hint = hintOf(name) ?? property.description) {
  const forms = (property.anyOf ?? [property]).filter(({ type }) => type !== "null");
  const [{ type, items, enum: values = type === "boolean" && [true, false] }] = forms;
  if (values && forms.length === 1) {
    const others = values.filter((value) => value !== property.default);
    const unset = property.default ?? (name === "transform" ? "none" : "automatic");
    const options = others.map((value) => [value, valueInWords(value)]);
    return choice(name, [[undefined, valueInWords(unset)], ...options], hint);
  }
  const input = element("input", {
    type: "text",
    placeholder: written(property.default),
    inputmode: type === "integer" && forms.length === 1 && "numeric",
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: "false",
  });
  return field(name, hint, input, {
    read: () => (input.value.trim() ? parsed(name, input.value.trim(), type, items) : undefined),
    write: (value) => (input.value = written(value)),
  });
}

function written(value) {
  const isObject = (item) => item instanceof Object;
  if (Array.isArray(value) && !value.some(isObject)) return value.join(", ");
  return isObject(value) ? JSON.stringify(value) : String(value ?? "");
}

/** Only as far as text to structure: the server converts and checks the rest. */
function parsed(name, text, type, items) {
  if (type === "object" || items?.type === "object") {
    try {
      return JSON.parse(text);
    } catch {
      const detail = `\`${name}\` must be JSON, in which a set of values looks like {"x": [-2, 0]}.`;
      throw new Problem({ detail });
    }
  }
  // The server splits a list of names itself, since a name may hold a comma.
  if (type !== "array" || items?.type === "string") return text;
  return text
    .replace(/^\[|\]$/g, "")
    .split(",")
    .map((item) => (/^\s*(null)?\s*$/.test(item) ? null : item.trim()));
}
