// Swagger UI, with short examples, the page's key, links from a job, and a limit on what it prints.

import { storedKey } from "./api.js";

/** Highlighting takes seconds for each megabyte, during which the tab is frozen. */
const MOST_SHOWN = 20_000;

/** Swagger UI gives every number of an example a line of its own. */
function shortenExamples({ fn }) {
  const sampleOf = fn.getSampleSchema;
  fn.getSampleSchema = (...given) => {
    const sample = sampleOf(...given);
    if (typeof sample !== "string") return sample;
    return sample.replace(/\[\n[-\d\s.,nul]+\]/g, (numbers) => numbers.replace(/\s/g, ""));
  };
}

/** Swagger UI copies a parsed body into its state, at a second for every few megabytes. */
function dropParsedCopy(response) {
  const long = !response.url.endsWith("openapi.json") && response.text?.length > MOST_SHOWN;
  return long ? { ...response, body: undefined, obj: undefined } : response;
}

function ResponseBody(Original, { React: { createElement: h, useMemo } }) {
  return (props) => {
    const { content, contentType } = props;
    const long = typeof content === "string" && content.length > MOST_SHOWN;
    const whole = useMemo(() => long && URL.createObjectURL(new Blob([content])), [content]);
    if (long) {
      const download = `response.${contentType.match(/json|csv|html/)?.[0] ?? "txt"}`;
      return h(
        "div",
        null,
        h(
          "p",
          null,
          "Only the start is shown. ",
          h("a", { href: whole, download }, "Download it all"),
        ),
        h("pre", { className: "microlight" }, content.slice(0, MOST_SHOWN)),
      );
    }
    const links =
      /json/.test(contentType) && typeof content === "string" && JSON.parse(content).links;
    const link = (name) =>
      h("a", { href: `.${links[name]}`, target: "_blank" }, `Open the ${name}`);
    return h(
      "div",
      null,
      links && h("p", { className: "shortcuts" }, link("report"), link("result")),
      h(Original, props),
    );
  };
}

const ui = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger-ui",
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  responseInterceptor: dropParsedCopy,
  validatorUrl: null, // It is another server.
  plugins: [() => ({ afterLoad: shortenExamples, wrapComponents: { responseBody: ResponseBody } })],
  onComplete: () => storedKey() && ui.preauthorizeApiKey("HTTPBearer", storedKey()),
});
