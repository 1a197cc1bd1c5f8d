import { useState } from 'react';
import { useApi } from '../data/api.js';
import { withQuery } from '../data/paths.js';
import { formatCount } from '../data/states.js';
import type { AttentionItem } from '../data/types.js';
import { isOutage, Notice } from '../parts/status.js';
import { Item } from './item.js';

const SHOWN_AT_FIRST = 5;
const SHOWN_MORE = 50;

/** With no filter it asks nothing. */
export const useAttention = (filter: { dagId?: string; owner?: string } | undefined) =>
  useApi<AttentionItem[]>(filter && withQuery('/attention', filter));

const keyOf = ({ kind, dagId, logicalDate, root, message }: AttentionItem) =>
  JSON.stringify([kind, dagId, logicalDate, root?.dagId, root?.logicalDate, kind === 'failed' || message]);

interface AttentionProps {
  answer: ReturnType<typeof useAttention>;
  /** It starts as one line, and is absent if nothing needs a person. */
  folded?: boolean;
}

/** What needs a person now. It never says that nothing does unless it has just heard so. */
export function Attention({ answer: { data: items, error }, folded }: AttentionProps) {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  if (!items?.length) {
    if (folded) return null;
    if (error)
      return <Notice tone="warning">What needs attention is not known now. {!isOutage(error) && error.message}</Notice>;
    return (
      <section className="card calm" aria-label="Needs attention">
        {items && <span className="glyph" data-state="success" />}
        {items ? 'Nothing needs attention.' : <span className="muted">Looking for what needs attention…</span>}
      </section>
    );
  }

  const kinds = new Map<string, number>();
  for (const { kind } of items) kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
  return (
    <section className="card attention" aria-label="Needs attention">
      <details open={!folded}>
        <summary>
          <h2>Needs attention</h2>
          <span className="muted">
            {Array.from(kinds, ([kind, count]) => `${formatCount(count)} ${kind}`).join(', ')}
            {error && '. This may be out of date.'}
          </span>
        </summary>
        <ul>
          {items.slice(0, shown).map((item) => (
            <Item key={keyOf(item)} item={item} />
          ))}
        </ul>
        {items.length > shown && (
          <button className="quiet" onClick={() => setShown(shown + SHOWN_MORE)}>
            Show {formatCount(Math.min(items.length - shown, SHOWN_MORE))} more
          </button>
        )}
      </details>
    </section>
  );
}
