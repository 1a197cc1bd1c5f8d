import { reportRun } from '../../src/client/read/run-detail.js';
import { loadDags } from '../../src/define/load/load.js';
import { runId, taskQueue, WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { FORMAT, RELEASE_MEMO, toInput } from '../../src/protocol/release.js';
import { MEMO_KEY } from '../../src/protocol/run.js';
import { readLog } from '../../src/store/logs.js';
import { openContext } from '../../src/temporal/connect.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testProject, type ProjectOptions } from '../support/project.js';

const DAY = 86_400_000;
const PRELUDE = `import { asset, dag, each, pool, secret, sensor, shell, task, webhook } from 'tempodag';
import { gate, record, records } from 'records';
import { setTimeout as sleep } from 'node:timers/promises';
`;

/** Each run gets a date of its own, so that projects on one server may use the same DAG ids. */
let nextDate = Date.parse('2024-01-01');

export const dagFile = (source: string) => ({ 'dags/pipeline.ts': PRELUDE + source });

/** A project whose one DAG file is `source`, with the means to start runs that need no keeper. */
export async function projectOf(server: { address: string }, source: string, options: ProjectOptions = {}) {
  const project = testProject({ server, ...options, files: { ...dagFile(source), ...options.files } });
  const context = await openContext(project.clientOptions, project.dir);
  cleanUpLater(() => context.close());
  const { dags, faults } = await loadDags(project.dags);
  if (faults.length > 0) throw new Error(JSON.stringify(faults));

  async function begin(dagId = dags[0].plan.id) {
    const { plan } = dags.find(({ plan }) => plan.id === dagId);
    const logicalDate = (nextDate += DAY);
    const interval = { start: logicalDate, end: logicalDate + DAY };
    const run = { dagId, logicalDate, interval, timezone: 'UTC', kind: 'manual', rerun: 0 };
    const handle = await context.temporal.workflow.start(WORKFLOW_TYPES.run, {
      workflowId: runId(dagId, logicalDate),
      taskQueue: taskQueue(project.name),
      args: toInput({ format: FORMAT, project: project.name, plan, run, tracked: [], orders: [], standalone: true }),
      memo: { [MEMO_KEY]: { pass: 0, rerun: 0, version: plan.version }, ...RELEASE_MEMO },
    });
    return {
      handle,
      log: async (taskId: string, more = {}) =>
        (await readLog(context.store, { ...run, taskId, attempt: 1, ...more })).text,
      /** Waits for the end of the run. */
      async report(detail = 'full') {
        await Promise.allSettled([handle.result()]);
        return reportRun(context, handle.workflowId, { detail });
      },
    };
  }

  return {
    ...project,
    context,
    begin,
    /** The records that have `task: name`. */
    recordsOf: (name: string) => project.records().filter(({ task }) => task === name),
  };
}
