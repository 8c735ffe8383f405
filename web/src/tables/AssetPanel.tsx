import { SearchX, X, Zap } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "wouter";

import type { AssetLineage, AssetUsers } from "../api/wire";
import { dagLink } from "../links";
import { useCan } from "../session/user";
import { Button, Empty, Loaded } from "../ui";
import { Events } from "./Events";
import { useLineage } from "./lineage";
import { PostEvent } from "./PostEvent";
import { TableDetails } from "./TableDetails";

interface Props {
  uri: string;
  /** The list's row, which stands in for an asset whose URI is masked and so cannot be looked up. */
  listed: AssetLineage | undefined;
  onClose: () => void;
}

export function AssetPanel({ uri, listed, onClose }: Props) {
  const lineage = useLineage({ uri });
  const asset = lineage.data?.assets[0] ?? listed;
  const canPost = useCan("operator");
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    const element = panel.current!;
    element.focus({ preventScroll: true });
    return () => void (document.activeElement === document.body && opener?.focus({ preventScroll: true }));
  }, []);
  return (
    <aside
      ref={panel}
      tabIndex={-1}
      className="card stack asset-panel"
      aria-label="Asset"
      onKeyDown={(event) => event.key === "Escape" && onClose()}
    >
      <header>
        <div className="row">
          <h2 className="grow">{asset?.name ?? uri}</h2>
          <Button variant="ghost" icon={X} label="Close" onClick={onClose} />
        </div>
        {asset && asset.uri !== asset.name && <p className="mono muted">{asset.uri}</p>}
      </header>
      <Loaded query={lineage}>
        {() =>
          asset ? (
            <>
              {asset.kind === "table" && <TableDetails asset={asset} />}
              <UserList title="Made by" users={asset.makers} none="No DAG is known to make it." />
              <UserList title="Read by" users={asset.readers} none="No DAG is known to read it." />
              <section>
                <div className="row">
                  <h3 className="grow">Changes</h3>
                  {canPost && <PostEvent asset={asset} />}
                </div>
                <Events assetId={asset.id} />
              </section>
            </>
          ) : (
            <Empty icon={SearchX} title="There is no such asset">
              <p>No DAG names it, and it has no events. Pick another from the list.</p>
            </Empty>
          )
        }
      </Loaded>
    </aside>
  );
}

function UserList({ title, users, none }: { title: string; users: AssetUsers; none: string }) {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {!users.total && <p className="muted">{none}</p>}
      <ul className="asset-users">
        {users.dags.map(({ dag_id, tasks, scheduled }) => (
          <li key={dag_id} className="row wrap assets-dags">
            <Link href={dagLink(dag_id)}>{dag_id}</Link>
            {scheduled && (
              <span className="tag">
                <Zap />
                scheduled on it
              </span>
            )}
            {tasks.map((task) => (
              <Link key={task} className="tag clip" href={dagLink(dag_id, undefined, { task })}>
                {task}
              </Link>
            ))}
          </li>
        ))}
      </ul>
    </section>
  );
}
