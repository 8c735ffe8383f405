// An <input type="datetime-local"> has no zone, so its text is in the one that its form names.

/** "local" for the browser's, or one that Intl knows, such as "UTC", "Europe/Berlin" or "+02:00". */
export type Zone = string;

const DAY_MS = 86_400_000;
const offsetFormats = new Map<Zone, Intl.DateTimeFormat>();

/** How many milliseconds a zone's clocks are ahead of UTC at a moment. */
function offsetAt(at: number, zone: Zone): number {
  const timeZone = zone === "local" ? undefined : zone;
  const format = offsetFormats.get(zone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  offsetFormats.set(zone, format);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(at)) ?? [];
  return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** Writes what a zone's clocks show at a moment, as 2026-01-31 14:05:00. */
export function clockTime(at: string | number, zone: Zone): string {
  const moment = new Date(at).getTime();
  if (Number.isNaN(moment)) return "";
  return new Date(moment + offsetAt(moment, zone)).toISOString().slice(0, 19).replace("T", " ");
}

export const dayOf = (at: string | number, zone: Zone) => clockTime(at, zone).slice(0, 10);

export const toInput = (at: string | number, zone: Zone) => clockTime(at, zone).replace(" ", "T").replace(/:00$/, "");

/** A time that the clocks repeat is the earlier one, and one that they skip is moved forward. */
export function fromInput(text: string, zone: Zone): string {
  const shown = Date.parse(`${text}Z`);
  const [before, after] = [offsetAt(shown - DAY_MS, zone), offsetAt(shown + DAY_MS, zone)];
  const offset = [before, after].find((offset) => offsetAt(shown - offset, zone) === offset) ?? before;
  return new Date(shown - offset).toISOString().replace(".000", "");
}

/** Whether an input's text is a whole time. One of five digits in its year is not. */
export const isMoment = (text: string) => /^\d{4}-/.test(text);

export function zoneName(zone: Zone): string {
  return zone === "local" ? "local time" : zone;
}

/** Without a latest time, a browser takes years of six digits. */
export const momentInput = { type: "datetime-local", step: 1, max: "9999-12-31T23:59:59" };
