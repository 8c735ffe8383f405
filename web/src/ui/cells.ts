import { inOrder } from "../api/exact";

const naiveTimestamp = /^TIMESTAMP(_\w+)?$/;

/** What stands between the commas of a STRUCT, UNION or MAP type. */
function membersOf(type: string): string[] {
  const members = [""];
  let depth = 0;
  for (const [token] of type.slice(type.indexOf("(") + 1, -1).matchAll(/"[^"]*"|'[^']*'|./gs)) {
    depth += Number(token === "(") - Number(token === ")");
    if (token === "," && depth === 0) members.push("");
    else members[members.length - 1] += token;
  }
  return members.map((member) => member.trim());
}

/** The API spells every timestamp as a time in UTC. This takes the zone off those whose type has none. */
function withTrueZones(value: unknown, type: string): unknown {
  if (!type.includes("TIMESTAMP")) return value;
  if (typeof value === "string") return naiveTimestamp.test(type) ? value.replace(/T(.*)Z$/, " $1") : value;
  if (Array.isArray(value)) return value.map((item) => withTrueZones(item, type.replace(/\[\d*\]$/, "")));
  if (value === null || typeof value !== "object" || JSON.isRawJSON(value)) return value;
  const members = membersOf(type);
  const entries = Object.entries(value);
  if (type.startsWith("MAP(")) {
    const [keyType = "", valueType = ""] = members;
    return inOrder(
      entries.map(([key, item]) => [withTrueZones(key, keyType) as string, withTrueZones(item, valueType)]),
    );
  }
  const types = new Map(
    members.map((member) => {
      const [, quoted, bare, type = ""] = /^(?:"((?:[^"]|"")*)"|(\S+)) (.*)$/s.exec(member) ?? [];
      return [bare ?? quoted?.replaceAll('""', '"'), type];
    }),
  );
  return inOrder(entries.map(([key, item]) => [key, withTrueZones(item, types.get(key) ?? "")]));
}

/** A cell as it is shown, copied and downloaded. Lists and objects are JSON. */
export function cellText(value: unknown, type: string, indent?: number): string | null {
  const shown = withTrueZones(value, type);
  return shown === null || typeof shown === "string" ? shown : JSON.stringify(shown, null, indent);
}
