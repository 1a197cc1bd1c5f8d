import type { Catalog } from '../task-runtime/child/messages.js';

const MOST_NAMED = 10;

const revisionsIn = ({ dagIds, revisions }: Catalog) => new Map(dagIds.map((id, at) => [id, revisions[at]]));

/** The revision of each DAG that a worker serves: the one that its first process loaded. */
export class Revisions {
  private readonly served: Map<string, string | undefined>;
  private readonly swapped = new Set<string>();

  constructor(
    first: Catalog,
    private readonly notify: (text: string) => void,
  ) {
    this.served = revisionsIn(first);
  }

  of(dagId: string): string | undefined {
    return this.served.get(dagId);
  }

  /** Takes what a later process has found on the disk. */
  compare(later: Catalog): void {
    const found = revisionsIn(later);
    this.noteSwapped([...this.served].flatMap(([id, revision]) => (found.get(id) === revision ? [] : id)));
  }

  /** Says so once for each DAG. */
  noteSwapped(dagIds: string[]): void {
    const news = dagIds.filter((id) => !this.swapped.has(id));
    if (news.length === 0) return;
    for (const id of news) this.swapped.add(id);
    const more = news.length > MOST_NAMED ? ` and ${news.length - MOST_NAMED} more` : '';
    this.notify(
      `The files of ${news.slice(0, MOST_NAMED).join(', ')}${more} have changed since this worker started, or no longer load. ` +
        'A worker serves one revision, and hands back the tasks that it cannot run on that. Restart this worker.',
    );
  }
}
