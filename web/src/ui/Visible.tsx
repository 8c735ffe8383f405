/** Spaces at an end or in a run, and characters that print as nothing or as a plain space. */
const unseen = /(^ +| +$| {2,}|(?:(?! )[\p{Cc}\p{Z}\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff])+)/u;
const signs: Record<string, string> = { " ": "␣", "\n": "↵", "\t": "→" };

function signOf(character: string): string {
  return signs[character] ?? `⟨U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
}

/** Text on one line, with a sign for each character that would not be seen. */
export function Visible({ text }: { text: string }) {
  if (text === "") return <span className="data-sign">{'""'}</span>;
  return text.split(unseen).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} className="data-sign">
        {[...part].map(signOf).join("")}
      </span>
    ),
  );
}
