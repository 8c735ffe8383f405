import "./Name.css";

/** Names this short always fit, and those that share this many characters may read alike. */
const SHORT = 14;
const SHARED = 6;

function sharedLength(a: string, b = ""): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The start of the word at a place in a name, unless that is far back. */
function wordStart(name: string, at: number): number {
  const word = /[^\s_.-]*$/.exec(name.slice(0, at))![0];
  return word.length > SHARED ? at : at - word.length;
}

/** Cuts each long name where it first differs from those that start as it does, and where it last does. */
export function splitNames(names: Iterable<string>): (name: string) => string[] {
  const parts = new Map<string, string[]>();
  const long = [...new Set(names)].filter((name) => name.length > SHORT).sort();
  for (const alike of Map.groupBy(long, (name) => name.slice(0, SHARED)).values()) {
    if (alike.length < 2) continue;
    const first = wordStart(alike[0]!, sharedLength(alike[0]!, alike.at(-1)));
    for (const [i, name] of alike.entries()) {
      const shared = Math.max(sharedLength(name, alike[i - 1]), sharedLength(name, alike[i + 1]));
      const last = Math.max(first, wordStart(name, shared));
      parts.set(name, [name.slice(0, first), name.slice(first, last), name.slice(last)].filter(Boolean));
    }
  }
  return (name) => parts.get(name) ?? [name];
}

/** A name from splitNames. Where room is short its first parts give way. Its parent needs an aria-label. */
export function Name({ parts }: { parts: string[] }) {
  return (
    <span className="name">
      {parts.map((part, index) => (
        <span key={index} className="clip" style={{ minWidth: index < parts.length - 1 && part[2] ? "2.5ch" : 0 }}>
          {part}
        </span>
      ))}
    </span>
  );
}
