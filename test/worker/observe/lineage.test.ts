import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { test } from 'vitest';
import { Lineage } from '../../../src/worker/observe/lineage.js';
import { cleanUpLater } from '../../support/cleanup.js';
import { deadAddress } from '../../support/server.js';
import { startCollector } from '../collector.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

/** `send` reports the start of a run of each DAG that it is given. */
function sender(env) {
  const notices = [];
  const lineage = Lineage.fromEnvironment((notice) => notices.push(notice), env);
  cleanUpLater(() => lineage.stop());
  const common = { type: 'run_started', project: 'shop', runStartedAt: 1, at: 1, consumes: [], produces: [] };
  const run = { logicalDate: 0, interval: { start: 0, end: 1 } };
  const send = (...dagIds) => dagIds.forEach((dagId) => lineage.observe({ ...common, run: { ...run, dagId } }));
  return { lineage, notices, send };
}

const jobs = ({ requests }) => requests.map(({ body }) => body.job.name).join('');

test.concurrent.for([
  ['/', undefined, '/api/v1/lineage'],
  ['/marquez ', undefined, '/marquez/api/v1/lineage'],
  ['/api/v1/lineage/', undefined, '/api/v1/lineage'],
  ['', '/events?version=2', '/events?version=2'],
])('a URL that ends in "%s", with the endpoint %s, is posted to at %s', async ([path, endpoint, url], { expect }) => {
  const collector = await startCollector();
  const env = { OPENLINEAGE_URL: collector.url + path, OPENLINEAGE_ENDPOINT: endpoint, OPENLINEAGE_NAMESPACE: 'prod' };
  const { lineage, send } = sender(env);
  send('a');
  await lineage.stop();
  expect(collector.requests).toMatchObject([{ url, body: { job: { namespace: 'prod' } } }]);
  expect(collector.requests[0].headers.authorization).toBeUndefined();
});

test.concurrent('it is off without a URL or when disabled, and a URL that it cannot use is refused', ({ expect }) => {
  const from = (env) => Lineage.fromEnvironment(() => {}, env);
  expect(from({ OPENLINEAGE_URL: ' ' })).toBeUndefined();
  expect(from({ OPENLINEAGE_URL: 'http://localhost:5000', OPENLINEAGE_DISABLED: 'True' })).toBeUndefined();
  for (const url of ['localhost:5000', 'http://me:pw@localhost']) {
    expect(() => from({ OPENLINEAGE_URL: url })).toThrow('OPENLINEAGE_URL is not a plain http or https URL');
  }
});

test.concurrent.for([
  [400, 'ab'],
  [500, 'aaaabbbb'],
])('an event that always gets a %i does not hold up the next', async ([status, tries], { expect }) => {
  const collector = await startCollector(status);
  const { notices, send } = sender({ OPENLINEAGE_URL: collector.url });
  send('a', 'b');
  await expect.poll(() => jobs(collector)).toBe(tries);
  expect(notices).toEqual([expect.stringContaining(`answered ${status}`)]);
});

test.concurrent.for([
  ['is unavailable', 503, 'aaaaa'],
  ['hangs', 0, 'a'],
])('events wait, in order, for a collector that %s', async ([, status, tries], { expect }) => {
  const collector = await startCollector(status);
  const { send } = sender({ OPENLINEAGE_URL: collector.url });
  send('a', 'b');
  await expect.poll(() => jobs(collector)).toContain(tries);
  collectGarbage();
  collector.status = 200;
  await expect.poll(() => jobs(collector)).toMatch(new RegExp(`^${tries}a+b$`));
});

test.concurrent('a worker can stop while the collector is down, and says what is lost', async ({ expect }) => {
  const { lineage, notices, send } = sender({ OPENLINEAGE_URL: `http://${await deadAddress()}` });
  send('a', 'b');
  await lineage.stop();
  expect(notices).toEqual([expect.stringContaining('cannot be reached'), '2 lineage events were never sent.']);
});
