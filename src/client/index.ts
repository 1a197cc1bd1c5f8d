// `tempodag/client`: every operation of the command line.
import { openContext } from '../temporal/connect.js';
import { translateFailure } from '../temporal/failures.js';
import { liveWorkers } from '../temporal/workers.js';
import { attention } from './read/attention.js';
import { stats } from './read/stats.js';
import { assets } from './read/assets.js';
import { backfills, waitForBackfill } from './operate/backfills.js';
import { streamRerunPreview } from './operate/rerun.js';
import { calendar } from './read/calendar.js';
import { dag, dags } from './read/dags.js';
import { deploys } from './read/deploys.js';
import { readFaults } from './read/faults.js';
import { grid } from './read/grid.js';
import { history } from './read/history.js';
import { familyOf } from './family/family.js';
import { changeMethods } from './changes.js';
import type { Author } from '../protocol/history.js';
import { readLogs } from './read/logs.js';
import { sharingListings } from './read/listing.js';
import { overview } from './read/overview.js';
import type { ClientContext } from '../temporal/context.js';
import { listPools } from './read/pools.js';
import { gaps, listRuns, streamRuns } from './read/runs.js';
import { begunRun, status, task, wait } from './read/status.js';
import type { TempodagClient } from './types/index.js';
import { why } from './read/why.js';
import type { ClientOptions } from '../protocol/client-options.js';
import { unrun } from './read/unrun.js';
import { markReport } from './operate/mark-report.js';

export { type ErrorCode, TempodagError } from '../base/errors.js';
export type { Json } from '../base/json.js';
export type * from '../protocol/attention.js';
export type * from '../protocol/report.js';
export type { ClientOptions } from '../protocol/client-options.js';
export type { ParamField } from '../protocol/param-field.js';
export type { Fault } from '../protocol/fault.js';
export type { Action, Author, HistoryEntry } from '../protocol/history.js';
export type * from './types/index.js';

/** Connects to Temporal. Call `close` when done, or the connection keeps the process alive. */
export async function connect(options: ClientOptions = {}): Promise<TempodagClient> {
  const ctx = await openContext(options);
  return clientOf(ctx, () => ctx.close());
}

function clientOf(ctx: ClientContext, close: () => Promise<void>): TempodagClient {
  const { address, namespace, project } = ctx;
  const fail = (error: unknown): never => {
    throw translateFailure(error, ctx);
  };

  async function* translating<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
    try {
      yield* items;
    } catch (error) {
      fail(error);
    }
  }

  const withAuthor = (author: Author): TempodagClient => ({
    address,
    namespace,
    project,
    withAuthor: (more) => withAuthor({ by: more.by ?? author.by, note: more.note ?? author.note }),
    withSharedListing: (share) => clientOf(sharingListings(ctx, share), close),
    ...changeMethods(ctx, author),
    family: (selector) => familyOf(ctx, withAuthor(author), author, selector),
    dags: () => dags(ctx).catch(fail),
    overview: () => overview(ctx).catch(fail),
    dag: (dagId) => dag(ctx, dagId).catch(fail),
    attention: (filter = {}) => attention(ctx, filter).catch(fail),
    stats: (dagId, filter = {}) => stats(ctx, dagId, filter).catch(fail),
    faults: () => readFaults(ctx).catch(fail),
    history: (filter = {}) => history(ctx, filter).catch(fail),
    deploys: (more) => deploys(ctx, more).catch(fail),
    runs: (filter = {}) => listRuns(ctx, filter).catch(fail),
    stale: (dagId) => listRuns(ctx, { dagId, stale: true }).catch(fail),
    streamRuns: (filter = {}) => translating(streamRuns(ctx, filter)),
    previewRerun: (dagId, dates, more = {}) =>
      streamRerunPreview(ctx, dagId, dates, more).then(
        ({ runs, downstream, flagged, ...preview }) => ({
          ...preview,
          runs: translating(runs),
          downstream: translating(downstream),
          flagged: translating(flagged),
        }),
        fail,
      ),
    previewMark: (dagId, dates, more) => markReport(ctx, dagId, dates, more).catch(fail),
    grid: (dagId, filter) => grid(ctx, { ...filter, dagId }).catch(fail),
    calendar: (dagId) => calendar(ctx, dagId).catch(fail),
    gaps: (dagId, range) => gaps(ctx, dagId, range).catch(fail),
    unrun: (filter = {}) => unrun(ctx, filter).catch(fail),
    status: (dagId, date, more = {}) => status(ctx, dagId, date, more).catch(fail),
    task: (dagId, date, name, more) => task(ctx, dagId, date, name, more).catch(fail),
    why: (dagId, date, name) => why(ctx, dagId, date, name).catch(fail),
    async *logs(dagId, date, name, more = {}) {
      try {
        yield* readLogs(ctx, await begunRun(ctx, dagId, date, more.rerun), name, more);
      } catch (error) {
        fail(error);
      }
    },
    wait: (dagId, date, more = {}) => wait(ctx, dagId, date, more).catch(fail),
    backfills: (dagId) => backfills(ctx, dagId).catch(fail),
    waitForBackfill: (dagId, id, more = {}) => waitForBackfill(ctx, dagId, id, more).catch(fail),
    pools: () => listPools(ctx).catch(fail),
    assets: () => assets(ctx).catch(fail),
    health: (of = {}) =>
      liveWorkers(ctx.temporal, of.project ?? project).then(({ length }) => ({ workers: length }), fail),
    close,
  });
  return withAuthor({});
}
