import { parseExact } from "./exact";

export { parseExact, type RawNumber } from "./exact";

/** A refusal from the server, or status 0 if it could not be reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

interface Options {
  method?: string;
  body?: unknown;
  signal?: AbortSignal;
  /** For users' data: the answer is read by parseExact. */
  exact?: boolean;
}

/** Sends a request, and throws an ApiError unless it succeeds. */
export async function request(url: string, { method, body, signal }: Options = {}): Promise<Response> {
  const response = await fetch(url, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: body === undefined ? {} : { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  }).catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError(0, "The server cannot be reached. Check that it is running.");
  });
  if (!response.ok) throw new ApiError(response.status, await causeOf(response));
  return response;
}

/** Sends a request, and gives the JSON that answers it. */
export async function api<T = void>(url: string, options: Options = {}): Promise<T> {
  const text = await (await request(url, options)).text();
  return (options.exact ? parseExact : JSON.parse)(text || "null") as T;
}

async function causeOf(response: Response): Promise<string> {
  type Failure = { detail?: string | { loc: unknown[]; msg: string }[] };
  const { detail = `The server answered ${response.status}.` } = (await response.json().catch(() => ({}))) as Failure;
  if (typeof detail === "string") return detail;
  return detail.map(({ loc, msg }) => (loc.length > 1 ? `${loc.slice(1).join(".")}: ${msg}` : msg)).join("\n");
}

/** Writes a URL's path, in which each value stays one step. Run ids keep their : and +. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value).replace(/%3A|%2B/g, decodeURIComponent)));
}

export type QueryParams = Record<string, string | number | boolean | string[] | null | undefined>;

/** Adds the parameters that have a value. A list repeats its parameter. */
export function withQuery(url: string, params: QueryParams): string {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(params)) {
    for (const value of [values].flat()) if (value != null && value !== "") query.append(name, String(value));
  }
  return query.size ? `${url}?${query}` : url;
}
