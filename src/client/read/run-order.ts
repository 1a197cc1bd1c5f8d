// The dates of many DAGs in one order, without holding them all.
import { countDates, type DateEntry, dateEntriesOf, type Entry, type Ledger } from '../../core/keeper/index.js';

export interface DagEntries {
  ledger: Ledger;
  /** In order. */
  entries: Entry[];
}

export interface OrderedDate {
  ledger: Ledger;
  dateEntry: DateEntry;
  /** Of its DAG. */
  isLast: boolean;
}

/** By date, and then in the order of `dags`. With `limit`, only the last that many. */
export function* datesInOrder(dags: DagEntries[], limit = Infinity): Generator<OrderedDate> {
  const kept = dags.map(({ ledger, entries }) => ({ ledger, ...newest(ledger, entries, limit) }));
  let skipped = Math.max(0, kept.reduce((sum, { count }) => sum + count, 0) - limit);
  /** Each DAG's next date, the earliest last. */
  const heads: { position: number; dateEntry: DateEntry }[] = [];
  const dates = kept.map(({ ledger, entries }) => dateEntriesOf(ledger, entries));

  function advance(position: number): boolean {
    const next = dates[position]!.next();
    if (next.done) return false;
    let [low, high] = [0, heads.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const other = heads[middle]!;
      if ((other.dateEntry.from - next.value.from || other.position - position) > 0) low = middle + 1;
      else high = middle;
    }
    heads.splice(low, 0, { position, dateEntry: next.value });
    return true;
  }

  for (const position of dates.keys()) advance(position);
  for (let head = heads.pop(); head; head = heads.pop()) {
    const isLast = !advance(head.position);
    if (skipped-- <= 0) yield { ledger: kept[head.position]!.ledger, dateEntry: head.dateEntry, isLast };
  }
}

/** The entries that hold the newest `limit` dates, and how many dates they hold. With no limit, nothing is counted. */
function newest(ledger: Ledger, entries: Entry[], limit: number): { entries: Entry[]; count: number } {
  if (limit === Infinity) return { entries, count: 0 };
  let count = 0;
  for (const [position, entry] of [...entries.entries()].reverse()) {
    const held = countDates(ledger, entry);
    if (count + held < limit) {
      count += held;
      continue;
    }
    for (const { from } of dateEntriesOf(ledger, [entry], true)) {
      if (++count === limit) return { entries: [{ ...entry, from }, ...entries.slice(position + 1)], count };
    }
  }
  return { entries, count };
}
