// Compiles only if the types generated from the contract are what a caller needs.
import createClient from "openapi-fetch";
import type { paths } from "./lagsift";

const client = createClient<paths>();

export async function firstEpsilon(values: number[]): Promise<number | undefined> {
  const submitted = await client.POST("/v1/jobs", {
    body: { series: { values }, analysis: { kind: "optimal_embedding", history: 5 } },
  });
  if (submitted.error) throw new Error(submitted.error.detail);
  const { data } = await client.GET("/v1/jobs/{id}/result", {
    params: { path: { id: submitted.data.id } },
  });
  // The same route gives CSV, on request.
  if (typeof data !== "object" || data.kind !== "optimal_embedding") return undefined;
  // @ts-expect-error: it is a number, and not `any`.
  data.rows[0].epsilon satisfies string;
  return data.rows[0].epsilon;
}

export const refused = () =>
  // @ts-expect-error: no such analysis.
  client.POST("/v1/jobs", { body: { series: "series_1", analysis: { kind: "spectrum" } } });
