import { Zap } from "lucide-react";
import { useState } from "react";

import { api, parseExact } from "../api/client";
import type { AssetLineage } from "../api/wire";
import { Button, Confirm, Field } from "../ui";

function parseExtra(text: string): unknown {
  const advice = 'Extra must be a JSON object, such as {"rows": 10}.';
  let extra: unknown;
  try {
    extra = parseExact(text.trim() || "{}");
  } catch (cause) {
    throw new Error(advice, { cause });
  }
  if (!JSON.stringify(extra).startsWith("{")) throw new Error(advice);
  return extra;
}

export function PostEvent({ asset }: { asset: AssetLineage }) {
  const [open, setOpen] = useState(false);
  const waiting = asset.readers.dags.filter((dag) => dag.scheduled).map((dag) => dag.dag_id);
  const post = async (form: FormData) => {
    const extra = parseExtra(form.get("extra") as string);
    // The id is surer than the URI, which may be masked.
    await (asset.id
      ? api("/api/v2/assets/events", { body: { asset_id: asset.id, extra } })
      : api("/api/pintail/assets/events", { body: { uri: asset.uri, extra } }));
  };
  return (
    <>
      <Button icon={Zap} onClick={() => setOpen(true)}>
        Post event
      </Button>
      {open && (
        <Confirm title={`Say that ${asset.name} has changed`} verb="Post" action={post} onClose={() => setOpen(false)}>
          <p>
            {waiting.length
              ? `This may start a run of ${waiting.join(", ")}.`
              : "No DAG is scheduled on it, so this starts no run."}
          </p>
          <Field label="Extra" hint="An optional JSON object, which is kept with the event.">
            <textarea name="extra" className="mono" rows={3} spellCheck={false} placeholder='{"rows": 10}' />
          </Field>
        </Confirm>
      )}
    </>
  );
}
