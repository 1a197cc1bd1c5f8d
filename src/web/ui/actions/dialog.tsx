import { createContext, type ReactNode, use, useEffect, useId, useRef, useState } from 'react';
import { newKey, post, useAction, useInfo } from '../data/api.js';
import { usePreference } from '../data/preferences.js';
import { Notice } from '../parts/status.js';
import { inFieldWords } from '../data/page-words.js';
import { Message } from '../parts/message.js';
import { inParamWords } from './params-faults.js';

const ShowDialog = createContext<(dialog: ReactNode) => void>(() => {});

/** Holds a page's open dialog as it was made, so that it keeps its subject while the page behind it moves on. */
export function DialogHost({ children }: { children: ReactNode }) {
  const [dialog, show] = useState<ReactNode>();
  return (
    <ShowDialog value={show}>
      {children}
      {dialog}
    </ShowDialog>
  );
}

interface OpenerProps {
  label: ReactNode;
  primary?: boolean;
  /** Whether the action makes sense now. A dialog that is already open stays so. */
  offered?: boolean;
  /** Called once, at the press. State that the dialog shows must be in a component that this returns. */
  children: (close: () => void) => ReactNode;
}

/** The button for an action, and its dialog once pressed. A read-only UI shows neither. */
export function Opener({ label, primary, offered = true, children }: OpenerProps) {
  const show = use(ShowDialog);
  if ((useInfo()?.readOnly ?? true) || !offered) return null;
  return (
    <button className={primary ? 'primary' : undefined} onClick={() => show(children(() => show(undefined)))}>
      {label}
    </button>
  );
}

/** Posts an action with its author, and with the dialog's `key`, by which it counts once however often it is sent. */
export type Send = <Result>(path: string, body?: object) => Promise<Result>;

interface DialogProps {
  title: ReactNode;
  confirm: string;
  danger?: boolean;
  /** Default true. */
  ready?: boolean;
  act: (send: Send, key: string) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A form that asks before it acts. It stays open while it works, and to say why if that fails. */
export function Dialog({ title, confirm, danger, ready = true, act, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [key] = useState(newKey);
  const [name, setName] = usePreference('name');
  const [note, setNote] = useState('');
  const action = useAction(() => act((path, body) => post(path, { ...body, by: name, note }, key), key));
  const asksName = !useInfo()?.userHeader;
  // Not `isPending`, which is a render behind a second click.
  const working = useRef(false);
  const close = () => dialog.current?.close();
  useEffect(() => dialog.current?.showModal(), []);

  function submit(): void {
    if (working.current) return;
    working.current = true;
    action.mutate(undefined, {
      onSettled(_, error) {
        working.current = false;
        if (!error) close();
      },
    });
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onCancel={(event) => working.current && event.preventDefault()}
      // A browser heeds a second Escape whatever the page says.
      onClose={() => (working.current ? dialog.current?.showModal() : onClose())}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        <TextField label="Note, for the history" value={note} onChange={setNote} />
        {asksName && <TextField label="Your name, for the record" value={name} onChange={setName} />}
        {action.error && (
          <Notice tone="danger">
            <Message text={inFieldWords(inParamWords(action.error.message))} />
          </Notice>
        )}
        <footer>
          <button type="button" disabled={action.isPending} onClick={close}>
            Close
          </button>
          <button className={danger ? 'danger' : 'primary'} disabled={!ready || action.isPending}>
            {action.isPending ? 'Working…' : confirm}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

interface FieldProps<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

export const TextField = ({ label, value, onChange, hint }: FieldProps<string> & { hint?: string }) => (
  <label className="field">
    {label}
    <input value={value} placeholder={hint} spellCheck={false} onChange={(event) => onChange(event.target.value)} />
  </label>
);

export const CheckField = ({ label, value, onChange }: FieldProps<boolean>) => (
  <label className="check">
    <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
    {label}
  </label>
);

export function ChoiceField<Value extends string>(props: FieldProps<Value> & { choices: Record<Value, string> }) {
  return (
    <label className="field">
      {props.label}
      <select value={props.value} onChange={(event) => props.onChange(event.target.value as Value)}>
        {Object.entries<string>(props.choices).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

/** The browser refuses to submit all but a whole number from 1, in its user's language. */
export const CountField = ({ label, value, onChange, hint }: FieldProps<string> & { hint?: string }) => (
  <label className="field">
    {label}
    <input type="number" min={1} value={value} placeholder={hint} onChange={(event) => onChange(event.target.value)} />
  </label>
);

export const countIn = (text: string): number | undefined =>
  Number.isSafeInteger(Number(text)) && Number(text) > 0 ? Number(text) : undefined;
