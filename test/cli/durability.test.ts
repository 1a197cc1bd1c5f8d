import { test } from 'vitest';
import { testClient } from '../support/client.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';

const chain = (ids: string[]) => ({
  'dags/chain.ts': `import { dag, task } from 'tempodag';
    import { gate, record } from 'records';
    const tasks = [];
    for (const id of ${JSON.stringify(ids)}) {
      tasks.push(task({ id, after: tasks.slice(-1), run: ({ signal }) => (record({ id }), gate(id, signal)) }));
    }
    export default dag({ id: 'chain', tasks });`,
});

test.concurrent.for([{ edited: false }, { edited: true }])(
  'a run outlives kill -9 of the worker and of the server (DAG edited in between: $edited)',
  async ({ edited }, { expect }) => {
    const server = await testServer();
    const project = testProject({ server, files: chain(['a', 'b', 'c', 'd', 'e']) });
    const starts = (id: string) => project.records().filter((entry) => entry.id === id).length;
    const edit = async (ids: string[]) => {
      project.write(chain(ids));
      expect((await project.json('deploy')).dags).toMatchObject([{ action: 'updated' }]);
    };
    for (const id of ['a', 'c', 'e']) project.open(id);
    const [worker] = await Promise.all([project.worker(), project.json('deploy')]);
    const { logicalDate } = await project.json('trigger', 'chain');

    await expect.poll(() => starts('b')).toBe(1);
    await worker.kill();
    if (edited) await edit(['new', 'a', 'b', 'c', 'd', 'e']);
    project.open('b');
    await project.worker();

    await expect.poll(() => starts('d')).toBe(1);
    await server.restart();
    // The server's own worker, which reads Schedules, can be late to start.
    const client = await testClient(project);
    await expect.poll(() => client.dag('chain')).toMatchObject({ dagId: 'chain' });
    if (edited) await edit(['e', 'd', 'c', 'b', 'a']);
    project.open('d');

    const run = await client.wait('chain', logicalDate);
    expect(run.state).toBe('success');
    expect(Object.keys(run.tasks)).toEqual(['a', 'b', 'c', 'd', 'e']);
    // Only the tasks that were cut off may have started again.
    expect(['a', 'b', 'c', 'e', 'new'].map(starts)).toEqual([1, 2, 1, 1, 0]);
  },
);
