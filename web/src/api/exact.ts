/** A number whose digits a double would not keep. JSON.stringify writes it as it came. */
export interface RawNumber {
  rawJSON: string;
}

declare global {
  interface JSON {
    rawJSON(text: string): RawNumber;
    isRawJSON(value: unknown): value is RawNumber;
  }
}

function keepDigits(_: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  return typeof value === "number" && source && source !== String(value) ? JSON.rawJSON(source) : value;
}

/** An object that lists its keys in the order given. An ordinary one puts those that look like integers first. */
export function inOrder(entries: [string, unknown][]): object {
  const order = entries.map(([key]) => key);
  return new Proxy(Object.fromEntries(entries), {
    ownKeys: (target) => [...new Set([...order.filter((key) => key in target), ...Reflect.ownKeys(target)])],
  });
}

/** Parses JSON, with keys in their order, and a RawNumber for each number that would print differently as a double. */
export function parseExact(text: string): unknown {
  const parsed: unknown = JSON.parse(text, keepDigits);
  if (!/"\d+"\s*:/.test(text)) return parsed;
  // With a first character added, no key looks like an integer.
  const prefixed = text.replace(/"([^"\\]*(?:\\.[^"\\]*)*"(\s*:)?)/g, (all, rest, colon) =>
    colon ? `"_${rest}` : all,
  );
  return JSON.parse(prefixed, (key, value: unknown, context?: { source?: string }) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? inOrder(Object.entries(value).map(([key, item]) => [key.slice(1), item]))
      : keepDigits(key, value, context),
  );
}
