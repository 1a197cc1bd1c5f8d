import { connect } from '../../src/client/index.js';
import { cleanUpLater } from '../support/cleanup.js';
import { type ProjectOptions, testProject } from '../support/project.js';
import type { TestServer } from '../support/server.js';

export const IMPORTS = `import * as t from 'tempodag';
import { gate, record, records } from 'records';
import { z } from 'zod';
const { dag, task } = t;
/** A task that records each attempt, and then does \`more\`. */
const step = (id, options = {}, more = () => {}) =>
  task({ id, ...options, run(context) {
    const { dagId: dag, logicalDate, interval, rerun, index } = context;
    const date = logicalDate.toUTC().toISO();
    record({ dag, task: id, date, day: logicalDate.toISODate(), end: interval.end.toUTC().toISO(), rerun, index });
    return more(context);
  } });
/** Past dates, so that nothing runs unasked. */
const january = { schedule: '@daily', start: '2024-01-01', end: '2024-01-31' };
`;

export const day = (number: number) => `2024-01-${String(number).padStart(2, '0')}`;

/** A project whose one DAG file has this source, with a client. */
export async function stage(server: TestServer, source: string, options: ProjectOptions = {}) {
  const project = testProject({ ...options, server, files: { 'dags/all.ts': IMPORTS + source } });
  const client = await connect(project.clientOptions);
  cleanUpLater(() => client.close());
  const ran = (dag: string, task?: string) =>
    project.records().filter((record) => record.dag === dag && (task === undefined || record.task === task));
  return {
    project,
    client,
    ran,
    days: (dag: string, task?: string) => ran(dag, task).map((record) => record.day),
    states: async (dagId: string) => (await client.runs({ dagId })).map(({ state }) => state),
    edit: (edited: string) => project.write({ 'dags/all.ts': IMPORTS + edited }),
    async deploy(options = {}) {
      const report = await client.deploy(project.dags, options);
      if (report.faults.length > 0) throw new Error(JSON.stringify(report.faults));
      return report.dags;
    },
  };
}
