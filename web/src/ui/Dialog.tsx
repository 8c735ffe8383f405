import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";

import { useAction } from "../api/action";
import { Button } from "./controls";
import { ErrorNote } from "./frames";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** The dialog is a form, which Enter or a button of type submit sends. */
  onSubmit?: (form: FormData) => void;
  footer?: ReactNode;
  /** A refusal. It stands above the footer's buttons, where it is in sight and covers no field. */
  error?: Error | null;
  wide?: boolean;
  children?: ReactNode;
}

/** A modal that is open for as long as it is rendered. */
export function Dialog({ title, onClose, onSubmit, footer, error, wide, children }: DialogProps) {
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>(":is(input, select, textarea):enabled:read-write, select:enabled")?.focus();
    return () => dialog.close(); // This gives the focus back.
  }, []);
  useEffect(() => {
    const refused = error && ref.current!.querySelector<HTMLElement>('[aria-invalid="true"]');
    refused?.closest("details")?.setAttribute("open", "");
    refused?.focus();
  }, [error]);
  return createPortal(
    <dialog
      ref={ref}
      className={`dialog card ${wide ? "wide" : ""}`}
      aria-labelledby={id}
      onKeyDown={(event) => event.stopPropagation()}
      onCancel={(event) => {
        event.stopPropagation();
        onClose();
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit?.(new FormData(event.currentTarget));
        }}
      >
        <header className="row">
          <h2 id={id} className="grow">
            {title}
          </h2>
          <Button variant="ghost" icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body stack">{children}</div>
        {footer && (
          <footer className="row wrap">
            <ErrorNote error={error?.message} />
            {footer}
          </footer>
        )}
      </form>
    </dialog>,
    document.body,
  );
}

interface ConfirmProps extends Omit<DialogProps, "onSubmit" | "error"> {
  /** The button's text, such as "Delete". */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  action: (form: FormData) => Promise<unknown>;
}

/** A dialog that makes one change, from its fields if it has any. It closes on success, and shows a refusal. */
export function Confirm({ verb, danger, disabled, action, footer, children, ...dialog }: ConfirmProps) {
  const change = useAction(action);
  return (
    <Dialog
      {...dialog}
      error={change.error}
      onSubmit={(form) => change.mutate(form, { onSuccess: dialog.onClose })}
      footer={
        <>
          {footer}
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} busy={change.isPending} disabled={disabled}>
            {verb}
          </Button>
        </>
      }
    >
      {children}
    </Dialog>
  );
}
