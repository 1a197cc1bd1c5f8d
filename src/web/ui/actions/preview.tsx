import type { ReactNode } from 'react';
import { formatCount } from '../data/states.js';
import { Notice } from '../parts/status.js';
import { inFieldWords } from '../data/page-words.js';
import { Message } from '../parts/message.js';

export const SHOWN = 100;

interface PreviewProps<Result> {
  answer: { data?: Result; error: Error | null };
  /** What to say while there is nothing to ask. */
  idle?: string | false;
  children: (result: Result) => { summary: string; total: number; entries: ReactNode[] };
}

/** What an action would do, before it is done. */
export function Preview<Result>({ answer: { data, error }, idle, children }: PreviewProps<Result>) {
  if (error)
    return (
      <Notice tone="warning">
        <Message text={inFieldWords(error.message)} />
      </Notice>
    );
  const shown = data && children(data);
  return (
    <section className="preview" aria-label="Preview" aria-live="polite">
      {!shown && <span className="muted">{idle || 'Working out what would run…'}</span>}
      {shown && <strong>{shown.summary}</strong>}
      {shown && (
        <ul>
          {shown.entries.slice(0, SHOWN).map((entry, index) => (
            <li key={index} className="tag">
              {entry}
            </li>
          ))}
          {shown.total > SHOWN && <li className="muted">and {formatCount(shown.total - SHOWN)} more</li>}
        </ul>
      )}
    </section>
  );
}
