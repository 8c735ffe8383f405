// What a form needs to know of a DAG's params, and how its texts become a run's conf.

import { parseExact, type RawNumber } from "../api/client";
import { fromInput, toInput, type Zone } from "./moments";

type Bound = number | RawNumber;

interface Schema {
  type?: string | string[];
  title?: string;
  format?: string;
  enum?: unknown[];
  default?: unknown;
  minimum?: Bound;
  maximum?: Bound;
  exclusiveMinimum?: Bound;
  exclusiveMaximum?: Bound;
}

export type DeclaredParams = Record<string, { value: unknown; description: string | null; schema: Schema }>;

export interface Param {
  name: string;
  description: string | null;
  schema: Schema;
  /** Its types, other than null. */
  types: string[];
  kind: "choice" | "flag" | "number" | "date" | "date-time" | "json" | "text";
  /** Each choice, as JSON. */
  choices: string[];
  nullable: boolean;
  required: boolean;
  /** The default as the server masked it, if it holds a secret. The field then starts empty. */
  masked?: string;
  initial: string;
}

export const MASK = "***";
const INTEGER = /^-?\d+$/;

/** A string as it is, and any other value as JSON. */
export function plainText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (typeof value === "number" || JSON.isRawJSON(value)) return INTEGER.test(plainText(value)) ? "integer" : "number";
  return Array.isArray(value) ? "array" : typeof value;
}

function kindOf(types: string[], schema: Schema, twoWay: boolean): Param["kind"] {
  const only = (...allowed: string[]) => types.every((type) => allowed.includes(type));
  if (schema.enum) return "choice";
  if (only("boolean")) return twoWay ? "flag" : "choice";
  if (only("integer", "number")) return "number";
  if (only("array", "object")) return "json";
  if (only("string") && (schema.format === "date" || schema.format === "date-time")) return schema.format;
  return "text"; // The server reads a text as whichever of the types it fits.
}

function initialText(kind: Param["kind"], value: unknown, zone: Zone): string {
  if (kind === "date-time") return toInput(plainText(value), zone);
  if (kind === "choice") return JSON.stringify(value);
  return kind === "json" && plainText(value).length > 50 ? JSON.stringify(value, null, 2) : plainText(value);
}

export function describeParams(declared: DeclaredParams, zone: Zone): Param[] {
  return Object.entries(declared).map(([name, { value, description, schema }]) => {
    const stated = [schema.type ?? schema.enum?.map(typeOf) ?? (value === null ? [] : typeOf(value))].flat();
    const types = stated.length ? stated.filter((type) => type !== "null") : ["string"];
    const takesNull = stated.length ? stated.includes("null") : "default" in schema;
    const nullable = takesNull && (schema.enum?.includes(null) ?? true);
    const masked = plainText(value).includes(MASK) ? plainText(value) : undefined;
    const kind = kindOf(types, schema, !nullable && value !== null);
    const choices = (schema.enum ?? [true, false])
      .map((choice) => JSON.stringify(choice))
      .filter((choice) => choice !== "null" && !(masked && choice.includes(MASK)));
    const initial = value === null || masked ? "" : initialText(kind, value, zone);
    const required = value === null && !nullable;
    return { name, description, schema, types, kind, choices, nullable, required, masked, initial };
  });
}

/** Sorts the lines of the server's refusal by the param that each names. The rest are under "". */
export function faultsByParam(refusal: string, declared: DeclaredParams): Map<string, string> {
  const faults = new Map<string, string>();
  for (const line of refusal.split("\n")) {
    const [opening = "", quoted] = /(?:^|the )param ("(?:[^"\\]|\\.)*")(?:: )?/.exec(line) ?? [];
    const name = Object.keys(declared).find((name) => JSON.stringify(name) === quoted) ?? "";
    const fault = name && line.startsWith(opening) ? line.slice(opening.length) : line;
    faults.set(name, faults.has(name) ? `${faults.get(name)}\n${fault}` : fault);
  }
  return faults;
}

const bounds = [
  ["minimum", "at least", [0, 1]],
  ["exclusiveMinimum", "more than", [1]],
  ["maximum", "at most", [-1, 0]],
  ["exclusiveMaximum", "less than", [-1]],
] as const;

/** A param's bounds, each with its words and a test of a number's digits. */
export function boundsOf({ schema }: Param) {
  return bounds
    .filter(([key]) => schema[key] !== undefined)
    .map(([key, words, signs]) => {
      const bound = plainText(schema[key]);
      const allows = (digits: string) => {
        const whole = INTEGER.test(digits) && INTEGER.test(bound);
        const sign = Math.sign(whole ? Number(BigInt(digits) - BigInt(bound)) : Number(digits) - Number(bound));
        // Decimals that are equal as doubles may still differ, which the server can tell.
        return signs.some((allowed) => allowed === sign) || (!whole && sign === 0);
      };
      return { words: `${words} ${bound}`, allows };
    });
}

function readNumber(param: Param, text: string): RawNumber {
  const digits = text
    .trim()
    .replace(/^\+/, "")
    .replace(/^(-?)0*(?=\d)/, "$1")
    .replace(/^(-?)\./, "$10.");
  if (!param.types.includes("number") && !INTEGER.test(digits)) throw new Error("Enter a whole number.");
  if (!/^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(digits)) throw new Error("Enter a number.");
  const broken = boundsOf(param).find(({ allows }) => !allows(digits));
  if (broken) throw new Error(`It must be ${broken.words}.`);
  return JSON.rawJSON(digits);
}

/** The value to send for a field's text, or undefined to leave the default. It throws what is wrong with the text. */
export function readParam(param: Param, text: string, zone: Zone): unknown {
  if (text === "" && param.required) throw new Error("This is required.");
  if (text === param.initial) return "default" in param.schema ? undefined : null;
  if (param.masked && text.includes(MASK)) throw new Error(`Replace ${MASK} with the value that it hides.`);
  if (text === "" && param.nullable) return null;
  if (text === "" && param.kind !== "text") throw new Error("This cannot be empty.");
  switch (param.kind) {
    case "number":
      return readNumber(param, text);
    case "date-time":
      return fromInput(text, zone);
    case "choice":
    case "flag":
    case "json":
      return parseExact(text);
    default:
      return text;
  }
}
