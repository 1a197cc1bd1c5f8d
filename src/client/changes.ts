// The client's methods that change something, each with what the history says of it.
import type { Dag } from '../define/spec/dag.js';
import type { Author } from '../protocol/history.js';
import type { ClientContext } from '../temporal/context.js';
import { translateFailure } from '../temporal/failures.js';
import { approve } from './operate/approve.js';
import { backfill, cancelBackfill } from './operate/backfills.js';
import { callOff, execute, type ExecuteSteps } from './operate/execute.js';
import { withOutputs } from './operate/executed.js';
import { cancel, deleteDag, setPaused } from './operate/lifecycle.js';
import { mark } from './operate/mark.js';
import { pruneStore } from './operate/prune-store.js';
import { type Operation, recorded, runsBetween } from './operate/recorded.js';
import { rerun } from './operate/rerun.js';
import { trigger } from './operate/trigger.js';
import { emitAsset } from './read/assets.js';
import { begunRun } from './read/status.js';
import { dateInRunId } from '../protocol/names.js';
import type { ExecuteOptions, TempodagClient } from './types/index.js';

/** `author` stands in for the `by` and `note` that a call leaves out. */
export function changeMethods(ctx: ClientContext, author: Author) {
  function change<Result>(options: (Author & { dryRun?: boolean }) | undefined, operation: Operation<Result>) {
    const { by = author.by, note = author.note, dryRun } = options ?? {};
    return recorded(ctx, { by, note, dryRun }, operation).catch((error: unknown) => {
      throw translateFailure(error, ctx);
    });
  }

  const triggerRun: TempodagClient['trigger'] = (dagId, options = {}) =>
    change(options, {
      action: 'trigger',
      dagId,
      perform: () => trigger(ctx, dagId, options),
      details: ({ run, repeated }) => !repeated && { logicalDate: run.logicalDate },
    }).then(({ run }) => run);

  return {
    deploy: (path, options = {}) =>
      change(options, {
        action: 'deploy',
        // Loading DAG files takes a compiler, which no other operation needs.
        perform: async () => (await import('./deploy/deploy.js')).deploy(ctx, path, options),
        details: ({ dags, build }) =>
          dags.length > 0 && { build, dags: dags.map(({ dagId, action, version }) => ({ dagId, action, version })) },
      }),

    delete: (dagId, options) => change(options, { action: 'delete', dagId, perform: () => deleteDag(ctx, dagId) }),
    pause: (dagId, options) => change(options, { action: 'pause', dagId, perform: () => setPaused(ctx, dagId, true) }),
    resume: (dagId, options) =>
      change(options, { action: 'resume', dagId, perform: () => setPaused(ctx, dagId, false) }),

    trigger: triggerRun,

    async execute(dag: Dag | string, options: ExecuteOptions = {}) {
      const dagId = typeof dag === 'string' ? dag : dag.id;
      const steps: ExecuteSteps = {
        trigger: (more) => triggerRun(dagId, more),
        callOff: (id) =>
          change(options, {
            action: 'cancel',
            dagId,
            perform: () => callOff(ctx, dagId, id),
            details: (logicalDate) => logicalDate !== undefined && { logicalDate },
          }),
      };
      return execute(ctx, dagId, options, steps).then(withOutputs, (error: unknown) => {
        throw error === options.signal?.reason ? error : translateFailure(error, ctx);
      });
    },

    rerun: (dagId, dates, options = {}) =>
      change(options, {
        action: 'rerun',
        dagId,
        tasks: options.tasks,
        perform: () => rerun(ctx, dagId, dates, options),
        details: ({ id, runs }) =>
          runs.length > 0 && {
            backfillId: id,
            ...runsBetween(runs[0]!.logicalDate, runs.at(-1)!.logicalDate, runs.length),
          },
      }),

    mark: (dagId, dates, options) =>
      change(options, {
        action: 'mark',
        dagId,
        tasks: options.tasks,
        as: options.as,
        perform: (named) => mark(ctx, dagId, dates, options, named),
        details: ({ from, to, count }) => runsBetween(from, to, count),
      }).then(({ count }) => ({ count })),

    approve: (dagId, date, task, options = {}) =>
      change(options, {
        action: 'approve',
        dagId,
        tasks: [task],
        reject: options.reject || undefined,
        async perform(named) {
          const runId = await begunRun(ctx, dagId, date);
          await approve(ctx, runId, task, { ...options, ...named });
          return new Date(dateInRunId(runId)).toISOString();
        },
        details: (logicalDate) => ({ logicalDate }),
      }).then((logicalDate) => ({ logicalDate })),

    cancel: (dagId, date, options) =>
      change(options, {
        action: 'cancel',
        dagId,
        perform: () => cancel(ctx, dagId, date),
        details: (logicalDate) => ({ logicalDate }),
      }).then((logicalDate) => ({ logicalDate })),

    backfill: (dagId, options) =>
      change(options, {
        action: 'backfill',
        dagId,
        perform: () => backfill(ctx, dagId, options),
        details: ({ id, from, to, total }) => ({ backfillId: id, ...runsBetween(from, to, total) }),
      }),

    cancelBackfill: (dagId, backfillId, options) =>
      change(options, { action: 'cancel', dagId, backfillId, perform: () => cancelBackfill(ctx, dagId, backfillId) }),

    emitAsset: (asset, options = {}) =>
      change(options, { action: 'assets emit', asset, perform: () => emitAsset(ctx, asset, options) }),

    pruneStore: (options) =>
      change(options, {
        action: 'store prune',
        olderThan: options.olderThan,
        perform: () => pruneStore(ctx, options),
      }),
  } satisfies Partial<TempodagClient>;
}
