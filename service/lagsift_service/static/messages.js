// The API's refusals and notes, and the options that they name.

import { element } from "./dom.js";
import { labelOf, valueInWords } from "./words.js";

const MENTION = new RegExp(
  [
    // Users' own names and cells are in quotes, and mention nothing, whatever they hold.
    /(?<!\w)'[^']*'(?!\w)/,
    // A refusal says `time` or `resample=1h`.
    /`(?<quoted>[^`=]+)(?:=(?<value>[^`]*))?`/,
    // A note says "the option time".
    /(?<=\b[Tt]he option )(?<option>\w+)/,
    // A value that the schema refuses comes after its path, as in "analysis.forecast.horizon: ".
    /\b(?:query|analysis(?:\.batch\.analysis)?\.\w+)\.(?<field>\w+)\S*(?=: )/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Each name that the text mentions, with any value to try, and where it stands. */
export function mentions(text) {
  return [...text.matchAll(MENTION)].flatMap(({ 0: words, index, groups }) => {
    const name = groups.quoted ?? groups.option ?? groups.field;
    return name ? { name, value: groups.value, words, index } : [];
  });
}

/** The text as nodes. `show(name, label)` gives the element for a name that has a control. */
export function message(text, show = () => null) {
  const nodes = [];
  let end = 0;
  for (const { name, value, words, index } of mentions(text)) {
    const label = labelOf(name) + (value ? `: ${valueInWords(value)}` : "");
    const shown = show(name, label) || element("code", {}, words.replaceAll("`", ""));
    nodes.push(text.slice(end, index), shown);
    end = index + words.length;
  }
  return [...nodes, text.slice(end)];
}
