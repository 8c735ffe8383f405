import { Pencil } from "lucide-react";
import { useState } from "react";

import { api, path } from "../api/client";
import { useEdit } from "../api/edit";
import { type Role, roles, type User, useUser } from "../session/user";
import { Button, Confirm, Field, Time } from "../ui";
import { ControlsCell, DeleteButton, NameCell } from "./cells";
import { useWholeListing } from "./listing";
import { Section } from "./Section";

interface Account extends User {
  source: "local" | "oidc";
  created_at: string;
}

const rights: Record<Role, string> = {
  viewer: "Reads DAGs, runs and logs.",
  operator: "Also triggers, clears, pauses and backfills.",
  admin: "Also runs SQL, and manages connections, variables, pools and users.",
};

const urlOf = (username: string) => path`/api/pintail/users/${username}`;

export function Users() {
  const listing = useWholeListing<Account>("users", ({ username, role }) => `${username} ${role}`);
  const [adding, setAdding] = useState(false);
  return (
    <>
      <Section
        noun="user"
        listing={listing}
        onAdd={() => setAdding(true)}
        head={
          <>
            <th>User</th>
            <th>Role</th>
            <th className="wide-only">Logs in with</th>
            <th className="wide-only">Added</th>
          </>
        }
      >
        {(account) => <UserRow key={account.username} account={account} />}
      </Section>
      {adding && <UserForm onClose={() => setAdding(false)} />}
    </>
  );
}

function UserRow({ account }: { account: Account }) {
  const { username, role, source, created_at } = account;
  const isMe = useUser().data?.username === username;
  const [editing, setEditing] = useState(false);
  return (
    <tr>
      <NameCell name={username} note={isMe && "You"} />
      <td>
        <span className="tag">{role}</span>
        {!!account.read?.length && <span className="muted"> reads {account.read.join(", ")}</span>}
      </td>
      <td className="wide-only muted">{source === "oidc" ? "Sign-on" : "Password"}</td>
      <td className="wide-only muted">
        <Time at={created_at} />
      </td>
      <ControlsCell>
        <Button variant="ghost" icon={Pencil} label={`Edit ${username}`} onClick={() => setEditing(true)} />
        <DeleteButton name={username} url={urlOf(username)}>
          {isMe ? "This is you. Your" : "Their"} logins and API tokens end at once.
        </DeleteButton>
        {editing && <UserForm account={account} onClose={() => setEditing(false)} />}
      </ControlsCell>
    </tr>
  );
}

function UserForm({ account, onClose }: { account?: Account; onClose: () => void }) {
  const edit = useEdit(urlOf(account?.username ?? ""), account);
  const [chosen, setRole] = useState<Role>();
  const role = chosen ?? account?.role ?? "viewer";
  const [typed, setRead] = useState<string>();
  const signsOn = account?.source === "oidc";
  const save = (form: FormData) => {
    const password = form.get("password") || undefined;
    const read = typed?.split(",");
    if (account) return edit({ role: chosen, password, read }, { reliesOn: password ? ["revision"] : [] });
    const username = (form.get("username") as string).trim();
    return api("/api/pintail/users", { body: { username, role, password, read } });
  };
  return (
    <Confirm title={account ? `Edit ${account.username}` : "Add a user"} verb="Save" action={save} onClose={onClose}>
      {!account && (
        <Field label="Name">
          <input name="username" required autoComplete="off" autoCapitalize="none" />
        </Field>
      )}
      <Field label="Role" hint={rights[role] + (signsOn ? " The provider sets it again at their next sign-on." : "")}>
        <select value={role} onChange={(event) => setRole(event.target.value as Role)}>
          {roles.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      {role !== "admin" && (
        <Field label="May read" hint="DuckDB connections, with commas between, for the Query page and the SQL port.">
          <input
            value={typed ?? account?.read?.join(", ") ?? ""}
            onChange={(event) => setRead(event.target.value)}
            autoComplete="off"
            autoCapitalize="none"
          />
        </Field>
      )}
      {!signsOn && (
        <Field
          label={account ? "New password" : "Password"}
          hint={
            account
              ? "Leave it empty to keep the old one. A new one ends this user's logins and revokes their API tokens."
              : "At least 8 characters."
          }
        >
          <input name="password" type="password" required={!account} minLength={8} autoComplete="new-password" />
        </Field>
      )}
    </Confirm>
  );
}
