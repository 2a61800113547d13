// Making and changing elements. Strings become text nodes, so users' text never becomes markup.

export const $ = (selector, within = document) => within.querySelector(selector);

const SVG = "http://www.w3.org/2000/svg";

export function element(tag, attributes = {}, ...children) {
  const drawn = tag === "svg" || tag === "path";
  const made = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value != null && value !== false) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** Fills an element, or hides it if there is nothing to put in it. */
export function fill(target, ...children) {
  target.replaceChildren(...children.flat().filter(Boolean));
  target.hidden = !target.hasChildNodes();
}

/** Sets a row of a status, a bar and a button. Without a fraction, the bar only shows activity. */
export function showProgress(row, words, fraction) {
  const [status, bar] = row.children;
  row.hidden = false;
  // A screen reader announces every change, so the words are written only when they differ.
  if (status.textContent !== words) status.textContent = words;
  if (fraction) bar.value = fraction;
  else bar.removeAttribute("value");
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Gives a function that aborts the signal it last returned, so only the newest work is shown. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
