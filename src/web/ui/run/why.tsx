import { PACE, useApi } from '../data/api.js';
import { inFieldWords } from '../data/page-words.js';
import { dagPath, poolPath, runPath, taskIdOf } from '../data/paths.js';
import { useZone } from '../data/time.js';
import type { Explanation } from '../data/types.js';
import type { ShownTask } from '../graph/task-nodes.js';
import { Notice } from '../parts/status.js';
import { Message } from '../parts/message.js';

interface WhyProps {
  path: string;
  /** The DAG's. */
  zone: string;
  tasks?: ShownTask[];
  live: boolean;
}

/** Where to see what holds it. */
function holderOf({ cause, task = '', awaited }: Explanation, tasks: ShownTask[]) {
  if (awaited) {
    const { dagId, logicalDate } = awaited;
    return logicalDate
      ? { href: runPath({ dagId, logicalDate }), name: `See that date of ${dagId}` }
      : { href: dagPath(dagId), name: `See ${dagId}` };
  }
  if (cause !== 'pool') return undefined;
  return { href: poolPath(tasks.find(({ id }) => id === taskIdOf(task))?.pool), name: 'See what holds the pool' };
}

/** What the run or task at `path` is waiting on, or why it did not run. */
export function Why({ path, zone, tasks = [], live }: WhyProps) {
  const why = useApi<Explanation>(`${path}/why`, { pace: live ? 2 * PACE.live : PACE.idle }).data;
  const shown = useZone(zone);
  if (!why) return null;
  const holder = holderOf(why, tasks);
  // The sentence is the command line's, whose dates are in the DAG's zone.
  const namesZone = shown !== zone && /\d{4}-\d\d-\d\d/.test(why.message);
  return (
    <Notice tone={why.cause === 'no_worker' || why.cause === 'unknown_task' ? 'warning' : 'info'}>
      <Message text={inFieldWords(why.message)} /> {namesZone && <span className="muted">(Times in {zone}.) </span>}
      {holder && <a href={holder.href}>{holder.name}</a>}
    </Notice>
  );
}
