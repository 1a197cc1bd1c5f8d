import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, test, vi } from 'vitest';
import { connect } from '../../src/client/index.js';
import { cleanUpLater } from '../support/cleanup.js';
import { scratchFolder } from '../support/folder.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';
import { certificate } from './certificates.js';
import { startGateway } from './gateway.js';

const NAMESPACE = 'analytics';
const API_KEY = 'key-that-opens-the-gate';
const WRONG_KEY = 'key-that-opens-nothing';
const DAY = '2024-01-02';

const server = await testServer();
await server.temporal('operator', 'namespace', 'create', '--namespace', NAMESPACE);

const [authority, otherAuthority] = [certificate('authority'), certificate('other authority')];
const identity = certificate('temporal.test', authority, 'DNS:temporal.test,IP:127.0.0.1');
const namedOnly = certificate('temporal.test', authority);
const [user, stranger] = [certificate('user', authority), certificate('stranger', otherAuthority)];

const trusting = ({ certPath }) => ({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: certPath });
const presenting = ({ certPath, keyPath }) => ({
  TEMPORAL_TLS_CLIENT_CERT_PATH: certPath,
  TEMPORAL_TLS_CLIENT_KEY_PATH: keyPath,
});
const profiles = (text: string) => ({ TEMPORAL_CONFIG_FILE: join(scratchFolder({ 'a.toml': text }), 'a.toml') });

/** A client with these variables. It reads them before it first waits, so tests side by side do not mix theirs. */
async function connectWith(variables: Record<string, string>, options = {}) {
  for (const name of Object.keys(process.env)) if (name.startsWith('TEMPORAL_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ ...profiles('[profile]'), ...variables })) vi.stubEnv(name, value);
  const connecting = connect(options);
  vi.unstubAllEnvs();
  const client = await connecting;
  cleanUpLater(() => client.close());
  return client;
}

/** Two tasks with a pool, an asset and a queue of their own, whose names every project here shares. */
const dagFile = (id: string) => `import { asset, dag, pool, task } from 'tempodag';
import { record } from 'records';
const run = ({ dagId, taskId, log }) => (record({ dagId, taskId }), log('key: ' + process.env.TEMPORAL_API_KEY));
const first = task({ id: 'first', pool: pool('db', 1), produces: [asset('orders')], run });
const second = task({ id: 'second', after: [first], queue: 'heavy', run });
export default dag({ id: '${id}', schedule: '@daily', start: '2024-01-01', end: '2024-01-31', tasks: [second] });`;

const BOTH_QUEUES = ['--queue', 'default', '--queue', 'heavy'];

describe.concurrent('a client and a worker run a DAG in a namespace, with no operator rights', () => {
  test.for([
    {
      id: 'tls',
      by: 'TLS and an API key, from variables',
      demands: { identity, apiKey: API_KEY },
      settings: (address) => ({
        ...trusting(authority),
        TEMPORAL_ADDRESS: address,
        TEMPORAL_NAMESPACE: NAMESPACE,
        TEMPORAL_TLS: 'True',
        TEMPORAL_API_KEY: `${API_KEY}\n`,
        TEMPORAL_GRPC_META_X_DATA_TEAM_NAME: 'payments',
      }),
    },
    {
      id: 'mutual',
      by: 'mTLS, from variables',
      demands: { identity: namedOnly, clientsOf: authority },
      settings: (address) => ({
        TEMPORAL_ADDRESS: address,
        TEMPORAL_NAMESPACE: NAMESPACE,
        TEMPORAL_API_KEY: '',
        ...trusting(authority),
        TEMPORAL_TLS_CLIENT_CERT_PATH: user.certPath,
        TEMPORAL_TLS_CLIENT_KEY_DATA: user.key,
        TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
        TEMPORAL_GRPC_META_X_DATA_TEAM_NAME: 'payments',
      }),
    },
    {
      id: 'profile',
      by: 'mTLS and an API key, from a profile',
      demands: { identity: namedOnly, clientsOf: authority, apiKey: API_KEY },
      settings: (address) => ({
        TEMPORAL_PROFILE: 'prod',
        ...profiles(`[profile.prod]
          address = "${address}"
          namespace = "${NAMESPACE}"
          api_key = "${API_KEY}"
          grpc_meta = { x-data-team-name = "payments" }
          [profile.prod.tls]
          server_name = "temporal.test"
          server_ca_cert_path = "${authority.certPath}"
          client_cert_data = """${user.cert}"""
          client_key_path = "${user.keyPath}"`),
      }),
    },
  ])('by $by', async ({ id, demands, settings }, { expect }) => {
    const gateway = await startGateway(server, demands);
    const env = settings(gateway.address);
    const project = testProject({ env, files: { 'dags/a.ts': dagFile(id) } });
    const [client, worker] = await Promise.all([connectWith(env, project.clientOptions), project.worker(BOTH_QUEUES)]);

    expect((await client.deploy(project.dags)).faults).toEqual([]);
    await client.backfill(id, { from: DAY, to: DAY });
    expect(await client.wait(id, DAY)).toMatchObject({ state: 'success' });
    await client.rerun(id, DAY, { tasks: ['second'] });
    expect(await client.wait(id, DAY)).toMatchObject({ state: 'success', rerun: 1 });
    await client.pause(id);
    await Promise.all([client.dags(), client.runs(), client.pools(), client.assets(), client.health()]);
    await client.pruneStore({ olderThan: '1s' });
    let log = '';
    for await (const text of client.logs(id, DAY, 'second')) log += text;
    expect(await server.temporal('schedule', 'describe', '-s', id, '--namespace', NAMESPACE)).toContain(id);
    await client.delete(id);
    expect(await worker.kill('SIGTERM')).toBe(0);

    expect(log).toContain(id === 'tls' ? 'key: ***' : 'key:');
    expect(log + worker.output.all).not.toContain(API_KEY);
    const methods = (which) => [...new Set(gateway.calls.filter(which).map(({ method }) => method))];
    expect(methods(() => true)).toEqual(expect.arrayContaining(['PollActivityTaskQueue', 'CreateSchedule']));
    expect(methods(({ privileged }) => privileged)).toEqual([]);
    expect(methods(({ headers }) => headers['x-data-team-name'] !== 'payments')).toEqual([]);
    // A managed cluster routes by this header.
    const unrouted = methods(({ headers }) => headers['temporal-namespace'] !== NAMESPACE);
    expect(unrouted.filter((method) => method !== 'GetSystemInfo')).toEqual([]);
  });
});

describe.concurrent('wrong settings', async () => {
  const keyed = await startGateway(server, { identity, apiKey: API_KEY });
  const mutual = await startGateway(server, { identity, clientsOf: authority });
  const trust = trusting(authority);
  const keyLine = user.key.split('\n')[1];
  const SECRETS = new RegExp(`key-that|-opens|${keyLine.replaceAll('+', '\\+')}`);

  test.for([
    ['no TLS', keyed, {}, /Cannot reach.*TEMPORAL_TLS/s],
    [
      'TLS to a plain server',
      server,
      { TEMPORAL_API_KEY: API_KEY },
      /(wrong version number|packet length too long).*TEMPORAL_TLS/s,
    ],
    ['no authority', keyed, { TEMPORAL_API_KEY: API_KEY }, /(unable to (verify|get)|self.signed).*TEMPORAL_TLS/s],
    ['another authority', keyed, trusting(otherAuthority), /(unable to (verify|get)|self.signed).*TEMPORAL_TLS/s],
    ['another name', keyed, { ...trust, TEMPORAL_TLS_SERVER_NAME: 'x.test' }, /ALTNAME_INVALID.*TEMPORAL_TLS/s],
    ['no certificate', mutual, trust, /Cannot reach.*TEMPORAL_TLS/s],
    ["a stranger's certificate", mutual, { ...trust, ...presenting(stranger) }, /Cannot reach.*TEMPORAL_TLS/s],
    ["another's key", mutual, presenting({ ...user, keyPath: stranger.keyPath }), /key values mismatch/],
    ['half a pair', mutual, presenting({ ...user, keyPath: '' }), /certificate has no key/],
    ['a missing file', mutual, presenting({ ...user, keyPath: 'absent.pem' }), /CLIENT_KEY_PATH names a file.*ENOENT/],
    [
      'a key as a path',
      mutual,
      presenting({ ...user, keyPath: JSON.stringify(user.key) }),
      /CLIENT_KEY_PATH names a file/,
    ],
    ['no API key', keyed, trust, /refused access.*TEMPORAL_API_KEY/],
    ['a wrong API key', keyed, { ...trust, TEMPORAL_API_KEY: WRONG_KEY }, /refused access.*TEMPORAL_API_KEY/],
    ['a wrapped API key', keyed, { ...trust, TEMPORAL_API_KEY: 'key-that\n-opens' }, /API key holds a line break/],
    ['an older variable', keyed, { TEMPORAL_TLS_CA: authority.certPath }, /TEMPORAL_TLS_CA is not read.*_CA_CERT_PATH/],
    ['TEMPORAL_TLS=yes', keyed, { TEMPORAL_TLS: 'yes', TEMPORAL_API_KEY: API_KEY }, /must be true or false/],
    ['a broken profile', keyed, profiles(`[profile.default]\napi_key = ${API_KEY}`), /Invalid TOML/],
    ['an unknown profile', keyed, { TEMPORAL_PROFILE: 'prod' }, /Profile 'prod' not found/],
    ['an unknown namespace', server, { TEMPORAL_NAMESPACE: 'absent' }, /no namespace "absent"/],
  ])('%s: the message names the cause, and no key', async ([, { address }, variables, message], { expect }) => {
    const error = await connectWith(variables, { address }).catch((error) => error);
    expect(error).toMatchObject({ name: 'TempodagError', message: expect.stringMatching(message) });
    expect(inspect(error, { depth: 10 })).not.toMatch(SECRETS);
  });

  test.for([
    ['a wrong API key', { ...trust, TEMPORAL_API_KEY: WRONG_KEY }, 2, /refused access/],
    // Node reads this variable, and the worker's native connection does not.
    [
      'an authority that only Node trusts',
      { NODE_EXTRA_CA_CERTS: authority.certPath, GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: undefined },
      3,
      /(UnknownIssuer|NativeCertsNotFound).*TEMPORAL_TLS/s,
    ],
  ])('a worker with %s exits, and says why', async ([, variables, status, message], { expect }) => {
    const env = { TEMPORAL_API_KEY: API_KEY, ...variables };
    const { code, all } = await testProject({ server: keyed, env }).cli('worker');
    expect([code, all]).toEqual([status, expect.stringMatching(message)]);
    expect(all).not.toMatch(SECRETS);
  });
});

test("two projects in one namespace neither take each other's tasks nor change each other's DAGs", async ({
  expect,
}) => {
  const [ours, theirs] = await Promise.all(
    ['ours', 'theirs'].map(async (id) => {
      const project = testProject({ server, files: { 'dags/a.ts': dagFile(id) } });
      const client = await connectWith({}, project.clientOptions);
      await client.deploy(project.dags);
      return { project, client };
    }),
  );
  // Our worker has their code too, so only the queues keep it from their tasks.
  ours.project.write({ 'dags/b.ts': dagFile('theirs').replace("'@daily'", "'@hourly'") });
  await theirs.client.backfill('theirs', { from: DAY, to: DAY });
  await ours.project.worker(BOTH_QUEUES);
  await ours.client.trigger('ours', { date: DAY });
  expect(await ours.client.wait('ours', DAY)).toMatchObject({ state: 'success' });
  await theirs.project.worker(BOTH_QUEUES);
  expect(await theirs.client.wait('theirs', DAY)).toMatchObject({ state: 'success' });
  const ran = ({ project }) => project.records().map(({ dagId, taskId }) => `${dagId}.${taskId}`);
  expect([ran(ours), ran(theirs)]).toEqual([
    ['ours.first', 'ours.second'],
    ['theirs.first', 'theirs.second'],
  ]);

  const { version } = await theirs.client.dag('theirs');
  const owner = expect.stringContaining(`"${theirs.project.name}"`);
  expect((await ours.client.deploy(ours.project.dags)).faults).toMatchObject([{ dagId: 'theirs', cause: owner }]);
  await expect(ours.client.delete('theirs')).rejects.toMatchObject({ message: owner });
  ours.project.write({ 'next/a.ts': dagFile('next') });
  const { dags } = await ours.client.deploy(join(ours.project.dir, 'next'), { prune: true });
  expect(dags.map(({ dagId, action }) => `${action} ${dagId}`)).toEqual(['created next', 'pruned ours']);
  expect(await theirs.client.dag('theirs')).toMatchObject({ version, project: theirs.project.name });
});
