// A preview as one strip for each column, on a shared time axis.

import { $, element } from "./dom.js";
import { axisTimes, number, time } from "./words.js";

const HEIGHT = 1000;

/** `end` is the time of the last step, which may lie some way into the last point. */
export function charts({ times, columns }, end) {
  const last = Math.max(times.length - 1, 1);
  const strips = columns.map((column) => strip(column, last));
  const point = (place) => strips.forEach(({ mark }) => mark(place, times[place]));
  for (const { svg } of strips) {
    svg.onpointerdown = svg.onpointermove = ({ clientX }) => {
      const { left, width } = svg.getBoundingClientRect();
      point(Math.round(Math.min(Math.max((clientX - left) / width, 0), 1) * (times.length - 1)));
    };
    svg.onpointerleave = ({ pointerType }) => pointerType === "mouse" && point(null);
  }
  const quarters = [0, 1, 2, 3].map(
    (quarter) => times[Math.round((quarter * (times.length - 1)) / 4)],
  );
  const axis = axisTimes([...quarters, end]).map((at) => element("span", {}, at));
  return [...strips.map(({ figure }) => figure), element("div", { class: "times" }, axis)];
}

function strip({ name, low, high }, last) {
  const present = [...low, ...high].filter((value) => value !== null);
  const [least, most] = [Math.min(...present), Math.max(...present)];
  // Halved, so that the range of the largest numbers does not overflow.
  const y = (value) =>
    Math.round(HEIGHT * (most > least ? (most / 2 - value / 2) / (most / 2 - least / 2) : 0.5));
  // The line passes through the lowest and the highest value of each point, and breaks at a gap.
  const line = low.map((value, x) =>
    value === null
      ? ""
      : `${(low[x - 1] ?? null) === null ? "M" : "L"}${x} ${y(value)}V${y(high[x])}`,
  );
  const ends = present.length ? [most, least].map(number) : [];
  const range = present.length ? `from ${ends[1]} to ${ends[0]}` : "no values";
  const svg = element(
    "svg",
    {
      viewBox: `0 0 ${last} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `${name}: ${range}`,
    },
    element("path", { d: line.join("") }),
    element("path", { class: "cursor" }),
  );
  const scale = element(
    "div",
    { class: "scale" },
    ends.map((end) => element("span", {}, end)),
  );
  const reading = element("span", { class: "hint" });
  const figure = element(
    "figure",
    {},
    element("figcaption", {}, element("b", {}, name), reading),
    element("div", { class: "plot" }, scale, svg),
  );

  function mark(x, at) {
    $(".cursor", svg).setAttribute("d", x === null ? "" : `M${x} 0V${HEIGHT}`);
    if (x === null) return reading.replaceChildren();
    const values = low[x] === null ? ["no value"] : new Set([low[x], high[x]].map(number));
    reading.replaceChildren(`${time(at)}: ${[...values].join(" to ")}`);
  }

  return { figure, svg, mark };
}
