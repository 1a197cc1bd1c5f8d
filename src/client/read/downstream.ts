// What running some dates again would mean for the DAGs that wait for them.
import { dagsRead, dateEntriesOf, foreseeRepairs, type Ledger, type Redone } from '../../core/keeper/index.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { readSchedule } from '../../temporal/schedule.js';
import type { FlaggedRun, RepairedRun } from '../types/index.js';
import { listDags, type ListedDag } from './open-dag.js';

function readersOf(dagId: string, all: ListedDag[]): ListedDag[] {
  const direct = new Map<string, ListedDag[]>();
  for (const listed of all) {
    for (const dag of dagsRead(listed.ledger)) if (!direct.get(dag)?.push(listed)) direct.set(dag, [listed]);
  }
  const readers = new Set(direct.get(dagId));
  for (const { ledger } of readers) for (const next of direct.get(ledger.dag.id) ?? []) readers.add(next);
  return [...readers];
}

/** Each list is made as it is read, since a year of hours can have a great many readers. */
export async function foreseeDownstream(ctx: ClientContext, source: Ledger, redone: Redone[], only = false) {
  const listed = redone.length > 0 ? readersOf(source.dag.id, await listDags(ctx)) : [];
  const readers = await mapCalls(listed, async (reader) => {
    const plan = (await readSchedule(ctx.temporal, reader.ledger.dag.id))?.deployment?.plan;
    return plan ? [{ ...reader, plan }] : [];
  });
  const ledgers = new Map(listed.map(({ ledger }) => [ledger.dag.id, ledger]));
  const foreseen = foreseeRepairs(source, redone, only, readers.flat());

  function* rows() {
    for (const [dagId, found] of foreseen) {
      const ledger = ledgers.get(dagId)!;
      for (const { entry, tasks, flagged } of found) {
        for (const { from } of dateEntriesOf(ledger, [entry])) {
          yield { dagId, logicalDate: new Date(from).toISOString(), tasks, flagged };
        }
      }
    }
  }
  return {
    *downstream(): Generator<RepairedRun> {
      for (const { dagId, logicalDate, tasks } of rows()) if (tasks.length > 0) yield { dagId, logicalDate, tasks };
    },
    *flagged(): Generator<FlaggedRun> {
      for (const { dagId, logicalDate, flagged } of rows()) if (flagged) yield { dagId, logicalDate, flagged };
    },
  };
}
