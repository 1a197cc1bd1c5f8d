import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { scratchFolder } from '../support/folder.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';
import { localEngine, REQUIRED, servicesWith } from './compose.js';

const server = await testServer();

/** The services for these settings, once the step that all of them wait for has ended. */
async function stack(cwd: string, settings: Record<string, string>) {
  const [services, engine] = await Promise.all([servicesWith(settings), localEngine(server, cwd)]);
  async function complete(name: string) {
    const { code, all } = await (await engine.start(services[name])).result();
    expect(code, all).toBe(0);
  }
  const serve = (name: string) =>
    Promise.all(
      Array.from({ length: services[name].deploy?.replicas ?? 1 }, async () => {
        const started = await engine.start(services[name]);
        await started.waitFor(/^ready/m);
        expect(await started.isHealthy()).toBe(true);
        return started;
      }),
    );
  await complete('namespace');
  return { complete, serve, volumes: engine.volumes };
}

const ask = ({ port }, path: string, token = REQUIRED.TEMPODAG_UI_TOKEN) =>
  fetch(`http://127.0.0.1:${port}/api/${path}`, { headers: { authorization: `Bearer ${token}` } });
const lastRun = async (ui) => (await (await ask(ui, 'dags')).json())[0]?.lastRun;

describe.concurrent("the services' commands, as processes", () => {
  test('run the example of this repository, with the deploy first', async ({ expect }) => {
    const { complete, serve } = await stack(packagePath(), { TEMPODAG_WORKERS: '1', EXAMPLE_DATA: scratchFolder() });
    await complete('deploy');
    const [[ui]] = await Promise.all([serve('ui'), serve('worker')]);
    await expect.poll(() => lastRun(ui)).toMatchObject({ dagId: 'daily_demo', state: 'success' });
  });

  test("run a user's project with the deploy last, while a worker drains", async ({ expect }) => {
    const project = testProject({
      files: {
        'dags/a.ts': `import { dag, secret, task } from 'tempodag';
          import { gate, record } from 'records';
          const make = task({ id: 'make', inputs: { password: secret('DB_PASSWORD') }, async run({ inputs, log }) {
            record({ worker: process.ppid });
            log('the password has ' + inputs.password.length + ' characters');
            await gate('go');
            return 'x'.repeat(3_000_000);
          } });
          const use = task({ id: 'use', inputs: { make }, run: ({ inputs }) => record({ length: inputs.make.length }) });
          export default dag({ id: 'orders', schedule: '@daily', start: '2024-01-01', end: '2024-01-01', catchup: true, tasks: [use] });`,
      },
    });
    const settings = { TEMPODAG_DAGS: 'dags', TEMPORAL_NAMESPACE: 'pipelines', DB_PASSWORD: 'from-the-env-file' };
    const { complete, serve, volumes } = await stack(project.dir, settings);
    const [[ui], workers] = await Promise.all([serve('ui'), serve('worker'), complete('namespace')]);
    expect(await server.temporal('operator', 'namespace', 'describe', '-n', 'pipelines')).toContain('2160h');
    expect((await ask(ui, 'dags', 'wrong')).status).toBe(401);
    await complete('deploy');

    // One worker finishes its task as it stops, and the other reads that task's output from the store.
    await expect.poll(project.records).toHaveLength(1);
    expect(workers).toHaveLength(2);
    const busy = workers.find(({ pid }) => pid === project.records()[0].worker)!;
    const stopped = busy.kill('SIGTERM');
    await busy.waitFor(/^Stopping/m);
    project.open('go');
    expect([await stopped, await busy.isHealthy()]).toEqual([0, false]);
    await expect.poll(() => lastRun(ui)).toMatchObject({ state: 'success' });
    expect(project.records()).toMatchObject([{ worker: busy.pid }, { length: 3_000_000 }]);
    const log = await ask(ui, 'dags/orders/runs/2024-01-01/tasks/make/logs');
    expect(await log.text()).toContain('the password has 17 characters');
    expect([readdirSync(volumes.store), readdirSync(project.dir).includes('.tempodag')]).toEqual([['v2'], false]);
  });
});
