import { KeyRound } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { Button, Confirm, Dialog, Field } from "../ui";
import { useUser } from "./user";

export function ChangePassword() {
  const username = useUser().data?.username ?? "";
  const [open, setOpen] = useState(false);
  const [changed, setChanged] = useState(false);
  const dismiss = () => setChanged(false);
  if (username.startsWith("oidc:")) return null; // The provider has their password.
  return (
    <>
      <Button icon={KeyRound} onClick={() => setOpen(true)}>
        Change password
      </Button>
      {open && <PasswordForm onChanged={() => setChanged(true)} onClose={() => setOpen(false)} />}
      {changed && !open && (
        <Dialog title="Your password is changed" onClose={dismiss} footer={<Button onClick={dismiss}>Done</Button>}>
          <p>You stay logged in here. Your other logins have ended, and your API tokens are revoked.</p>
        </Dialog>
      )}
    </>
  );
}

function PasswordForm({ onChanged, onClose }: { onChanged: () => void; onClose: () => void }) {
  const save = async (form: FormData) => {
    const { old_password, password, again } = Object.fromEntries(form);
    if (password !== again) throw new Error("The new passwords do not match. Type them again.");
    await api("/api/pintail/me", { method: "PATCH", body: { old_password, password } });
    onChanged();
  };
  return (
    <Confirm title="Change your password" verb="Save" action={save} onClose={onClose}>
      <Field label="Old password">
        <input name="old_password" type="password" required autoComplete="current-password" />
      </Field>
      <Field label="New password" hint="At least 8 characters. It ends your other logins and revokes your API tokens.">
        <input name="password" type="password" required minLength={8} autoComplete="new-password" />
      </Field>
      <Field label="Confirm the new password">
        <input name="again" type="password" required autoComplete="new-password" />
      </Field>
    </Confirm>
  );
}
