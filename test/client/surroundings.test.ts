// A machine with a wrong clock or a proxy, and a namespace with a low rate limit.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { deadAddress, testServer } from '../support/server.js';
import { stage } from './stage.js';

const server = await testServer();
const { project, client, deploy } = await stage(
  server,
  `export default dag({ id: 'manual', tasks: [step('a', { inputs: { given: t.params(z.object({ shop: z.string() })) } })] });`,
);
await deploy();

/** Variables for a command whose clock is that many seconds fast. */
function clockOffBy(seconds: number) {
  const file = `clock${seconds}.js`;
  project.write({
    [file]: `const Real = Date;
      const now = () => Real.now() + ${seconds * 1000};
      globalThis.Date = new Proxy(Real, {
        get: (real, name) => (name === 'now' ? now : real[name]),
        construct: (real, args, target) => Reflect.construct(real, args.length ? args : [now()], target),
      });`,
  });
  return { NODE_OPTIONS: `--import ${pathToFileURL(join(project.dir, file)).href}` };
}

test.each([90, -90])('a client and a worker whose clocks are off by %i s go by the server', async (seconds) => {
  const env = clockOffBy(seconds);
  const worker = await project.worker([], env);
  const before = Date.now();
  const trigger = ['trigger', 'manual', '--params', '{"shop":"a"}', '--wait', '--json'];
  const { code, stdout, stderr } = await project.start(trigger, env).result();
  expect(stderr).not.toMatch(/no worker/i);
  expect(code).toBe(0);
  const { logicalDate, tasks } = JSON.parse(stdout);
  for (const time of [logicalDate, tasks.a.startedAt, tasks.a.endedAt]) {
    // A reading of the clock is only as exact as a call is quick.
    expect(Date.parse(time)).toBeGreaterThan(before - 2000);
    expect(Date.parse(time)).toBeLessThan(Date.now() + 2000);
  }
  await worker.kill('SIGTERM');
});

test('a server on loopback is reached beside a proxy', async () => {
  const env = { https_proxy: `http://${await deadAddress()}`, no_proxy: '', no_grpc_proxy: '', grpc_proxy: '' };
  expect(await project.start(['dags'], env).result()).toMatchObject({ code: 0 });
});

test("a name that is too long with the project's is a fault", async () => {
  const other = await stage(
    server,
    `export default dag({ id: 'long', tasks: [step('a', { produces: [t.asset('a'.repeat(200))] })] });`,
  );
  const { faults } = JSON.parse((await other.project.cli('deploy', '--json', '--project', 'p'.repeat(60))).stdout);
  expect(faults).toMatchObject([{ dagId: 'long', cause: expect.stringContaining('has 268 characters') }]);
  expect((await client.dags()).map(({ dagId }) => dagId)).toEqual(['manual']);
});
