import { type ChangeEvent, useState } from "react";

import { parseExact } from "../api/client";
import { useZone } from "../session/preferences";
import { Field } from "../ui";
import { momentInput, type Zone, zoneName } from "./moments";
import {
  boundsOf,
  type DeclaredParams,
  describeParams,
  faultsByParam,
  MASK,
  type Param,
  plainText,
  readParam,
} from "./params";

/** What the server said against a conf. */
export interface Refusal {
  message: string;
  conf: Record<string, unknown> | undefined;
}

/** A form's fields for params. Its conf has only what was changed, and is undefined while a field is wrong. */
export function useParamFields(declared: DeclaredParams) {
  const [zone] = useZone();
  const [edits, setEdits] = useState(new Map<string, string>());
  const readings = describeParams(declared, zone).map((param) => {
    const text = edits.get(param.name) ?? param.initial;
    try {
      return { param, text, value: readParam(param, text, zone), fault: "" };
    } catch (error) {
      return {
        param,
        text,
        fault: (error instanceof SyntaxError ? "This is not JSON. " : "") + (error as Error).message,
      };
    }
  });
  const changed = readings.flatMap(({ param, value }) => (value === undefined ? [] : [[param.name, value] as const]));

  /** Each field shows its part of a refusal, for as long as it has the value that was refused. */
  const fields = (refusal?: Refusal) => {
    const faults = faultsByParam(refusal?.message ?? "", declared);
    return readings.map(({ param, text, value, fault }) => {
      const unchanged = JSON.stringify(refusal?.conf?.[param.name]) === JSON.stringify(value);
      const refused = (unchanged && faults.get(param.name)) || "";
      const onChange = (next: string) => setEdits((before) => new Map(before).set(param.name, next));
      return <ParamField key={param.name} {...{ param, text, fault, refused, zone, onChange }} />;
    });
  };
  return { fields, conf: readings.some(({ fault }) => fault) ? undefined : Object.fromEntries(changed) };
}

interface ParamFieldProps {
  param: Param;
  text: string;
  fault: string;
  refused: string;
  zone: Zone;
  onChange: (text: string) => void;
}

function ParamField(props: ParamFieldProps) {
  const { param, text, fault, refused, zone } = props;
  const shownFault = (text !== param.initial && fault) || refused;
  const facts = [
    param.kind === "date-time" && zoneName(zone),
    param.kind === "json" && `JSON ${param.types.join(" or ")}`,
    (param.kind === "number" || param.kind === "text") && (param.schema.format ?? param.types.join(" or ")),
    ...boundsOf(param).map(({ words }) => words),
    param.required && "required",
    param.nullable && !param.masked && "optional",
  ];
  const hint = shownFault ? <span className="actions-fault">{shownFault}</span> : param.description;
  return (
    <div className="actions-param">
      <Field label={param.schema.title ?? param.name} hint={hint}>
        {inputFor(props, !!shownFault)}
      </Field>
      <span className="muted small">{facts.filter(Boolean).join(" · ")}</span>
    </div>
  );
}

function inputFor({ param, text, fault, onChange }: ParamFieldProps, invalid: boolean) {
  const placeholder = param.masked && (param.masked === MASK ? "Hidden. Leave it empty to keep it." : param.masked);
  const shared = {
    value: text,
    required: param.required,
    "aria-invalid": invalid,
    // The browser then holds the form back, and goes to the field.
    ref: (input: { setCustomValidity(fault: string): void } | null) => input?.setCustomValidity(fault),
    onChange: (event: ChangeEvent<{ value: string }>) => onChange(event.target.value),
  };
  const typed = { ...shared, placeholder, spellCheck: false, autoComplete: "off" };
  switch (param.kind) {
    case "flag":
      return (
        <input type="checkbox" checked={text === "true"} onChange={({ target }) => onChange(`${target.checked}`)} />
      );
    case "choice":
      return (
        <select {...shared}>
          {(param.nullable || !param.initial) && (
            <option value="">{placeholder ?? (param.nullable ? "None" : "Choose…")}</option>
          )}
          {param.choices.map((choice) => (
            <option key={choice} value={choice}>
              {plainText(parseExact(choice))}
            </option>
          ))}
        </select>
      );
    case "date":
      return <input {...shared} type="date" max="9999-12-31" />;
    case "date-time":
      return <input {...shared} {...momentInput} />;
  }
  if (param.kind === "json" || param.initial.includes("\n")) {
    return <textarea {...typed} className="mono" rows={Math.min(text.split("\n").length + 1, 10)} />;
  }
  // A number is typed as text, since a number input rounds big ones.
  return param.masked === MASK ? (
    <input {...typed} type="password" autoComplete="new-password" />
  ) : (
    <input {...typed} />
  );
}
