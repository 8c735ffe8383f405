// Turns a connection into what its form shows, and back.
import { parseExact } from "../../api/client";
import { coreFields, coreKeys, kinds, otherKind, type FieldSpec, type Kind, type Values } from "./kinds";

export interface ConnectionBody {
  connection_id: string;
  conn_type: string;
  description: string | null;
  host: string | null;
  login: string | null;
  schema: string | null;
  port: number | null;
  password: string | null;
  extra: string | null;
}

export interface Connection extends ConnectionBody {
  source: string;
  error?: string;
}

export interface Draft {
  kind: Kind;
  /** The kind's fields, and any other core field that has a value. */
  fields: FieldSpec[];
  id: string;
  type: string;
  description: string;
  values: Values;
  /** JSON for the extras that no field holds. */
  otherExtras: string;
}

type Extras = Map<string, unknown>;

function readExtras(text: string | null): Extras {
  const value = text?.trim() ? parseExact(text) : {};
  if (JSON.stringify(value)[0] !== "{") throw new Error("it does not start with {");
  return new Map(Object.entries(value as object));
}

const writeExtras = (extras: Extras) => (extras.size ? JSON.stringify(Object.fromEntries(extras), null, 2) : "");

const extraName = (field: FieldSpec) => (field.key.startsWith("extra.") ? field.key.slice("extra.".length) : undefined);

function coreValues(connection: Connection): Values {
  return Object.fromEntries(coreKeys.flatMap((key) => (connection[key] ? [[key, String(connection[key])]] : [])));
}

export function kindOf(connection: Connection): Kind {
  const values = coreValues(connection);
  for (const [name, value] of readExtras(connection.extra)) {
    if (typeof value === "string" && value !== "") values[`extra.${name}`] = value;
  }
  return kinds.find((kind) => kind.types.includes(connection.conn_type) && (kind.fits?.(values) ?? true)) ?? otherKind;
}

/** Gives an extra as its field shows it, unless the field would change it. */
function fieldText(field: FieldSpec, value: unknown): string | undefined {
  if (field.input === "flag") return typeof value === "boolean" ? String(value) : undefined;
  if (field.input === "number") return Number.isInteger(value) ? String(value) : undefined;
  return typeof value === "string" && /^.+$/.test(value) ? value : undefined;
}

export function newDraft(kind: Kind): Draft {
  const type = kind.types[0] ?? "";
  return { kind, fields: kind.fields, id: "", type, description: "", values: { ...kind.initial }, otherExtras: "" };
}

export function draftOf(connection: Connection): Draft {
  const kind = kindOf(connection);
  const values = coreValues(connection);
  const extras = readExtras(connection.extra);
  if (["duckdb", "sqlite"].includes(kind.name) && !values.host) {
    // A URI such as duckdb:///x.db leaves the file in schema.
    [values.host, values.schema] = [values.schema, undefined];
  }
  const fields = kind.fields.map((field): FieldSpec => {
    const name = field.overriddenBy?.find((name) => extras.get(name));
    return name ? { ...field, key: `extra.${name}` } : field;
  });
  for (const field of fields) {
    const name = extraName(field);
    const text = name && fieldText(field, extras.get(name));
    if (name && text !== undefined) {
      values[field.key] = text;
      extras.delete(name);
    }
  }
  const unexpected = coreFields.filter(
    ({ key }) => values[key] && values[key] !== kind.initial?.[key] && !fields.some((field) => field.key === key),
  );
  return {
    kind,
    fields: [...unexpected, ...fields],
    id: connection.connection_id,
    type: connection.conn_type,
    description: connection.description ?? "",
    values,
    otherExtras: writeExtras(extras),
  };
}

function extraOf({ fields, values, otherExtras }: Draft): string {
  let extras;
  try {
    extras = readExtras(otherExtras);
  } catch (cause) {
    throw new Error(`The extra must be a JSON object: ${(cause as Error).message}`, { cause });
  }
  for (const field of fields) {
    const name = extraName(field);
    const text = values[field.key];
    if (!name || !text) continue;
    if (extras.has(name)) throw new Error(`${name} is in the extra as well as in “${field.label}”. Keep one.`);
    if (field.input === "number") extras.set(name, Number(text));
    else extras.set(name, field.input === "flag" ? text === "true" : text);
  }
  return writeExtras(extras);
}

/** Drops the spaces that come with pasting. A secret may really have them, and one that is kept is only ***. */
function trimmed(draft: Draft): Draft {
  const values = { ...draft.values };
  for (const { key, input } of draft.fields) if (input !== "secret") values[key] = values[key]?.trim();
  return { ...draft, type: draft.type.trim(), values };
}

/** Gives every field. It throws if the extra is not valid. */
export function bodyOf(typed: Draft): ConnectionBody {
  const draft = trimmed(typed);
  const { values } = draft;
  const orNull = (text = "") => (text === "" ? null : text);
  return {
    connection_id: draft.id,
    conn_type: draft.type,
    description: orNull(draft.description),
    host: orNull(values.host),
    login: orNull(values.login),
    schema: orNull(values.schema),
    port: values.port ? Number(values.port) : null,
    password: orNull(values.password),
    extra: orNull(extraOf(draft)),
  };
}

/** Gives the fields in which a draft differs from the form as it was opened. */
export function editsOf(draft: Draft, saved: Connection): Partial<ConnectionBody> {
  const [before, after] = [bodyOf(draftOf(saved)), bodyOf(draft)];
  const keys = (Object.keys(after) as (keyof ConnectionBody)[]).filter((key) => after[key] !== before[key]);
  if (keys.includes("host") && before.schema !== saved.schema) keys.push("schema"); // It held the file.
  return Object.fromEntries(keys.map((key) => [key, after[key]]));
}

/** Suggests a path to test: a web connection's own URL. */
export function suggestedPath({ type, values }: Draft): string {
  return /^https?$/.test(type) && /^https?:\/\//.test(values.host ?? "") && !values.port ? (values.host ?? "") : "";
}

/** Says in a few words what a connection reaches. */
export function placeOf({ kind, values }: Draft): string {
  const { host, port, schema } = values;
  if (values["extra.database"] && kind.name !== "postgres") return values["extra.database"];
  if (kind.name === "motherduck" && (!host || host.endsWith(":"))) return `md:${schema ?? ""}`;
  if (!host) return values["extra.endpoint_url"] ?? values["extra.region_name"] ?? values["extra.project"] ?? "";
  return host + (port ? `:${port}` : "") + (schema && !/^https?$/.test(schema) ? `/${schema}` : "");
}
