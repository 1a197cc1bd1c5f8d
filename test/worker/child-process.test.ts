import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { ChildProcess } from '../../src/worker/child-process.js';
import { steadyNow } from '../../src/task-runtime/child/messages.js';
import { RUN } from '../task-runtime/perform.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testProject } from '../support/project.js';
import { dagFile } from './runs.js';

const project = testProject({
  files: dagFile(`import { writeSync } from 'node:fs';
  export default dag({ id: 'etl', tasks: [task({ id: 'raw', async run() {
    record({ step: 'begun' });
    await gate('go');
    writeSync(1, 'raw output');
    setTimeout(record, 100, { step: 'reported' });
  } })] });`),
});

/** Holds up the event loop, as a busy machine can at any point. */
function stallUntil(step: string) {
  const deadline = Date.now() + 60_000;
  while (!project.records().some((record) => record.step === step)) {
    if (Date.now() > deadline) throw new Error(`The task has not ${step}.`);
  }
}

test('raw output comes before the end of its task, even if the worker stalls between two pipes', async () => {
  const heard: string[] = [];
  const reports = new EventTarget();
  let revision;
  const child = new ChildProcess(
    { path: project.dags, root: project.dir, store: project.store },
    {
      onReport({ type, catalog }) {
        revision ??= catalog?.revisions[0];
        heard.push(type);
        reports.dispatchEvent(new Event(type));
      },
      onRawOutput: (text) => heard.push(text),
      onExit: () => {},
    },
  );
  cleanUpLater(() => child.kill());
  await once(reports, 'loaded');
  await new Promise(setImmediate);

  // One round of reads then finds this result and the first reports waiting, and nothing on stdout yet.
  const earlierInTheRound = stat(project.dir);
  const request = { type: 'attempt', run: RUN, taskId: 'raw', inputs: {}, parents: {}, instances: [{ attempt: 1 }] };
  const later = steadyNow() + 60_000;
  child.send({ type: 'run', job: 1, request, namespaceId: 'any', revision, startBy: later, permitUntil: later });
  stallUntil('begun');
  await earlierInTheRound;
  project.open('go');
  stallUntil('reported');

  await once(reports, 'done');
  expect(heard.filter((text) => /raw|ended/.test(text))).toEqual(['raw output', 'ended']);
});
