// The UI as a team runs it: with a token, behind a TLS proxy, and with its logs on S3.
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { beforeAll, expect, test, vi } from 'vitest';
import { certificate } from '../production/certificates.js';
import { startMinio } from '../store/minio.js';
import { cleanUpLater } from '../support/cleanup.js';
import { open, shows, startBrowser } from './pages.js';
import { testSite } from './site.js';

const DAGS = `
import { dag, task } from 'tempodag';
import { gate } from 'records';
export default dag({ id: 'talker', tasks: [task({ id: 'talk', run: async ({ log }) => { log('first'); await gate('talk'); log('second'); } })] });
`;

/** It names the UI's own address as the host, as nginx does by default. */
async function startTlsProxy(target: string): Promise<string> {
  const { key, cert } = certificate('localhost');
  const proxy = createServer({ key, cert }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, host: new URL(target).host, 'x-forwarded-host': incoming.headers.host };
    const forwarded = request(target + incoming.url, { method: incoming.method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
    outgoing.on('close', () => forwarded.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => proxy.close().closeAllConnections());
  return `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

let site: Awaited<ReturnType<typeof testSite>>;
let s3: Awaited<ReturnType<typeof startMinio>>;
let ui: string;
let url: string;

beforeAll(async () => {
  [s3] = await Promise.all([startMinio('logs'), startBrowser()]);
  site = await testSite({ 'dags/all.ts': DAGS }, 's3://logs/team');
  ({ url: ui } = await site.serve({ token: 'open-sesame' }));
  url = await startTlsProxy(ui);
});

test('a person signs in, acts, follows a log, signs in again when the session ends, and signs out', async (context) => {
  const { page, troubles, press, link, dialog, log } = await open(`${url}/dags/talker`, context, {
    ignoreHTTPSErrors: true,
  });
  async function signIn() {
    await page.getByLabel('Token').fill('open-sesame');
    await press('Sign in');
  }
  await signIn();
  await press('Trigger');
  const [cookie] = await page.context().cookies();
  expect(cookie).toMatchObject({ secure: true, httpOnly: true });
  await press('Trigger', dialog);
  await link('talk: running').click();
  await shows(log, 'first');
  site.project.open('talk');
  await shows(log, 'second');
  const { Contents } = await s3.listObjectsV2({ Bucket: 'logs' });
  expect(Contents.filter(({ Key }) => Key.endsWith('.log'))).toHaveLength(1);

  // Only the server's clock moves, and only for the sign-in, so the browser keeps a cookie that is past its end.
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 31 * 24 * 3600_000);
  const old = await fetch(`${ui}/api/session`, { method: 'POST', body: '{"token":"open-sesame"}' }).finally(() =>
    clock.mockRestore(),
  );
  await page.context().addCookies([{ ...cookie, value: /=([^;]+)/.exec(old.headers.get('Set-Cookie'))[1] }]);
  await shows(page, 'Your session has ended');
  await signIn();
  await shows(log, 'second');

  await Promise.all([page.waitForEvent('load'), press('Sign out')]);
  await page.getByLabel('Token').waitFor();
  expect([await page.context().cookies(), troubles.splice(0)]).toEqual([[], ['reloaded']]);
});
