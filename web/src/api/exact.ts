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

/** Takes the first character off each key, and gives an object that lists its keys in their order. */
function unprefixed(object: object): object {
  const entries = Object.entries(object).map(([key, value]) => [key.slice(1), value as unknown] as const);
  const order = entries.map(([key]) => key);
  return new Proxy(Object.fromEntries(entries), {
    ownKeys: (target) => [...new Set([...order.filter((key) => key in target), ...Reflect.ownKeys(target)])],
  });
}

/**
 * Parses JSON, with a RawNumber for each number that would print differently as a double. Keys keep their order,
 * though an ordinary object puts those that look like integers first.
 */
export function parseExact(text: string): unknown {
  const parsed: unknown = JSON.parse(text, keepDigits);
  if (!/"\d+"\s*:/.test(text)) return parsed;
  const prefixed = text.replace(/"([^"\\]*(?:\\.[^"\\]*)*"(\s*:)?)/g, (all, rest, colon) => (colon ? `"_${rest}` : all));
  return JSON.parse(prefixed, (key, value: unknown, context?: { source?: string }) =>
    value && typeof value === "object" && !Array.isArray(value) ? unprefixed(value) : keepDigits(key, value, context),
  );
}
