// The page's own words for what the API names. Anything not listed is shown as the contract has it.

/** For each kind of analysis, its question and what it gives. The first four are shown unfolded. */
export const QUESTIONS = {
  forecast: ["What comes next?", "A forecast, and how far off it may be."],
  lag_selection: ["Which past values matter?", "The few earlier values that tell the next one."],
  network: ["Which columns drive which?", "Whose past helps to predict whom, and how soon."],
  nonlinearity: ["Is the series nonlinear?", "Whether a linear model misses something."],
  optimal_embedding: [
    "Which set of past values is best?",
    "The best embedding at each resolution.",
  ],
  markov_order: ["How long is its memory?", "The Markov order at each resolution."],
  delay_selection: ["Which delay suits it?", "The delay and dimension of an even embedding."],
  prediction_error: [
    "How well do analogues predict?",
    "The error of similar pasts, by resolution.",
  ],
  entropy: ["How uncertain are these values?", "The entropy of some values, given others."],
};

/** For each option and setting, its label and, where the contract's is too technical, its hint. */
const FIELDS = {
  time: ["Time column", "Its name, several such as `Date,Time`, or `none`."],
  group: [
    "Group",
    "The column that tells separate runs apart, such as shops or sensors, or `none`.",
  ],
  only_groups: ["Groups to keep"],
  missing: ["Missing-value codes"],
  decimal: ["Decimal mark"],
  dayfirst: ["Day before month"],
  date_format: ["Date format"],
  resample: ["Step size"],
  duplicates: ["Rows that share a time"],
  row_order: ["Row order"],
  business_days: ["Weekdays only"],
  skip_rows: ["Lines to skip"],
  header: ["Names in the first row"],
  wide: ["Time runs along rows"],
  target: ["Target", "The column that the question is about."],
  horizon: ["Steps ahead", "How many steps to forecast."],
  holdout: [
    "Steps to test on",
    "Optional: hide the last steps, and see how well they are forecast.",
  ],
  inputs: ["Other columns that may help", "Only their past values are used."],
  known_inputs: [
    "Known in advance",
    "Such as a price or a holiday. Give their future in final rows where the target is blank.",
  ],
  columns: ["Columns", "The columns to test against each other."],
  over: ["Answer for", "One answer, or the same question asked of each in turn."],
  history: ["Steps to look back", "How far into the past to search."],
  seasons: ["Seasons", "Their lengths in steps, such as 24, 168. By default they are found."],
  alpha: ["Significance level"],
  lead: ["Steps to the target", "How far ahead the value to predict lies."],
  levels: ["Intervals", "In percent."],
  bounds: [
    "Bounds",
    "The least and the most that is possible, such as 0, 100. Either may be blank.",
  ],
  max_terms: ["Most past values"],
  theiler: ["Theiler window"],
  embedding: [
    "Embedding",
    'The only past values to use, as JSON: {"x": [-2, 0]}. Offset 0 is the latest.',
  ],
  of: ["Values", "As JSON. Offset 0 is the latest known value, 1 the next, and -1 the one before."],
  given: ["Given", "The values that are known, written in the same way."],
};

const YES_NO = new Map([
  ["true", "yes"],
  ["false", "no"],
]);

export const labelOf = (name) =>
  FIELDS[name]?.[0] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const hasLabel = (name) => Object.hasOwn(FIELDS, name);
export const hintOf = (name) => FIELDS[name]?.[1];
export const valueInWords = (value) => YES_NO.get(String(value)) ?? String(value);

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function number(value) {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e7)) return value.toExponential(1);
  const digits = size < 1e4 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 };
  return value.toLocaleString("en", digits);
}

/** A time of the series, on its own clock. */
export const time = (value) =>
  String(value)
    .replace(/T(\d\d:\d\d)(:00(?![.\d]))?/, " $1")
    .replace("Z", " UTC");

/** Times along an axis. Where they are days apart, the time of day would only be clutter. */
export function axisTimes(values) {
  const [first, last] = [values[0], values.at(-1)].map((value) => Date.parse(String(value)));
  const long = typeof values[0] === "string" && last - first > 10 * 86400_000;
  return values.map((value) => (long ? value.split("T")[0] : time(value)));
}

/** A moment of the server's, on the user's clock. */
export const moment = (value) =>
  new Date(value).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

const UNITS = {
  second: { day: 86400, hour: 3600, minute: 60, second: 1 },
  day: { week: 7, day: 1 },
  business_day: { weekday: 1 },
  month: { year: 12, month: 1 },
};

/** So many steps of a time axis, as in "36 hours". */
export function duration({ step, unit }, steps = 1) {
  if (!(unit in UNITS)) return String(Number((step * steps).toPrecision(6)));
  const [name, size] = Object.entries(UNITS[unit]).find(([, size]) => step % size === 0) ?? [
    unit,
    1,
  ];
  return count(Number(((step * steps) / size).toPrecision(6)), name);
}
