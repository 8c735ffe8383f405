import "./admin.css";

import { Lock } from "lucide-react";
import { Link, Redirect } from "wouter";

import { useClustered } from "../api/workers";
import { ChangePassword } from "../session/ChangePassword";
import { useCan } from "../session/user";
import { Empty, Loading, Page, Tabs } from "../ui";
import { AuditLog } from "./AuditLog";
import { Connections } from "./connections/Connections";
import { Pools } from "./Pools";
import { Tokens } from "./Tokens";
import { Users } from "./Users";
import { Variables } from "./Variables";
import { Workers } from "./Workers";

const sections = [
  { id: "connections", name: "Connections", View: Connections, adminsOnly: true },
  { id: "variables", name: "Variables", View: Variables },
  { id: "pools", name: "Pools", View: Pools },
  { id: "workers", name: "Workers", View: Workers, clustersOnly: true },
  { id: "users", name: "Users", View: Users, adminsOnly: true },
  { id: "tokens", name: "API tokens", View: Tokens },
  { id: "audit", name: "Audit log", View: AuditLog, adminsOnly: true },
];

export function AdminPage({ section }: { section?: string }) {
  const admin = useCan("admin");
  const clustered = useClustered();
  const allowed = sections.filter(
    ({ adminsOnly, clustersOnly }) => (admin || !adminsOnly) && (clustered || !clustersOnly),
  );
  const tabs = allowed.map(({ id, name }) => ({ name, href: `/admin/${id}`, current: id === section }));
  const first = tabs[0]!;
  if (!section) return <Redirect href={first.href} replace />;
  const View = allowed.find(({ id }) => id === section)?.View;
  return (
    <Page title={admin ? "Admin" : "Settings"} actions={<ChangePassword />}>
      <Tabs label="Sections" tabs={tabs} />
      {View ? (
        <View />
      ) : clustered === undefined ? (
        <Loading />
      ) : (
        <Empty icon={Lock} title="There is no such section, or your role may not see it">
          <Link href={first.href}>Go to {first.name}</Link>
        </Empty>
      )}
    </Page>
  );
}
