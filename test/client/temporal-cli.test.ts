import { describe, test } from 'vitest';
import { certificate } from '../production/certificates.js';
import { startGateway } from '../production/gateway.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { day, stage } from './stage.js';

const midnight = (number) => `${day(number)}T00:00:00Z`;
const dates = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => day(first + index));
/** Every second is a tick's, and the latest finished interval stays the same. */
const SECONDLY = "schedule: t.every('1s'), start: '2024-01-01T00:00:00Z', end: '2024-01-01T00:00:05Z'";

async function stageOn(dynamicConfig) {
  const server = await testServer({ dynamicConfig });
  const staged = await stage(
    server,
    `export default [
      ...['whole', 'waiting', 'renewed', 'reborn'].map((id) => dag({ id, ...january, tasks: [step('a')] })),
      dag({ id: 'triggered', ${SECONDLY}, tasks: [step('a')] }),
    ];`,
  );
  await staged.deploy();
  await staged.client.pause('triggered');
  const schedule = (command, id, ...flags) => server.temporal('schedule', command, '--schedule-id', id, ...flags);
  /** Names the logical dates from `first` to `last` of January. */
  const backfill = (id, first, last, ...flags) =>
    schedule('backfill', id, '--start-time', midnight(first + 1), '--end-time', midnight(last + 1), ...flags);
  const backfills = async (id) =>
    (await staged.client.backfills(id)).map(({ state, total }) => `${state} ${total}`).sort();
  return { ...staged, server, schedule, backfill, backfills, temporal: await temporalOf(staged.project) };
}

const [usual, denied, chasm] = await Promise.all([
  stageOn({}),
  stageOn({}),
  stageOn({ 'history.enableCHASMSchedulerCreation': true }),
]);

// Sent while no worker runs. All but the first find a tick's workflow open, and so get no tick of their own.
await usual.backfill('waiting', 1, 3);
await usual.backfill('waiting', 11, 12);
await usual.schedule('trigger', 'waiting');
await usual.backfill('renewed', 1, 2);
await usual.server.temporal(
  'workflow',
  'signal',
  '-w',
  'temporal-sys-scheduler:renewed',
  '--name',
  'force-continue-as-new',
);
await usual.backfill('renewed', 11, 12);
await chasm.backfill('waiting', 1, 3);

const authority = certificate('authority');
const identity = certificate('temporal.test', authority, 'IP:127.0.0.1');
const gateway = await startGateway(denied.server, { identity, denied: /HistoryReverse/ });
const throughGateway = { TEMPORAL_ADDRESS: gateway.address, TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.certPath };
await Promise.all([usual.project.worker(), chasm.project.worker(), denied.project.worker([], throughGateway)]);

describe.concurrent.each([
  { name: 'a scheduler that is a workflow', ...usual },
  { name: 'one whose history is denied', ...denied },
  { name: 'a scheduler with no history', ...chasm },
])("Temporal's CLI, on $name", ({ backfill, backfills, days, schedule, client }) => {
  test('a range runs whole, leaves successes alone, and runs them again with AllowAll', async ({ expect }) => {
    await backfill('whole', 1, 12);
    await expect.poll(() => backfills('whole')).toEqual(['success 12']);
    await backfill('whole', 11, 14);
    await expect.poll(() => backfills('whole')).toEqual(['success 12', 'success 2']);
    expect(days('whole').sort()).toEqual(dates(1, 14));

    // In 1.31, the scheduler with no history does not repeat one of its last ten ticks.
    await backfill('whole', 2, 4, '--overlap-policy', 'AllowAll');
    await expect.poll(() => backfills('whole')).toEqual(['success 12', 'success 2', 'success 3']);
    expect(days('whole').slice(14).sort()).toEqual(dates(2, 4));
    expect((await client.dag('whole')).warnings).toEqual([]);
  });

  test('a trigger on the second of a tick runs, while the DAG is paused', async ({ expect }) => {
    await schedule('trigger', 'triggered');
    await expect.poll(() => client.runs({ dagId: 'triggered' })).toMatchObject([{ kind: 'manual', state: 'success' }]);
  });
});

test('a trigger runs beside the live tick of its second', async ({ expect }) => {
  await usual.client.resume('triggered');
  const before = usual.ran('triggered').length;
  await usual.schedule('trigger', 'triggered');
  await expect.poll(() => usual.ran('triggered')).toHaveLength(before + 1);
  await usual.client.pause('triggered');
});

describe.concurrent("Temporal's CLI", () => {
  test('what was sent with no worker runs, each date once', async ({ expect }) => {
    await expect.poll(() => usual.days('waiting').sort()).toEqual([...dates(1, 3), ...dates(11, 12), day(31)]);
    await expect.poll(() => chasm.days('waiting').sort()).toEqual(dates(1, 3));
  });

  test('where there is no history, a range whose first tick is held back is not lost in silence', async ({
    expect,
  }) => {
    await chasm.backfill('renewed', 1, 3);
    await expect.poll(() => chasm.backfills('renewed')).toEqual(['success 3']);
    await chasm.backfill('renewed', 1, 5);
    const warned = async () => (await chasm.client.dag('renewed')).warnings.join().includes('tempodag backfill');
    await expect.poll(async () => chasm.days('renewed').length === 5 || (await warned())).toBe(true);
  });

  test('what was sent with no worker runs when the scheduler has continued as new', async ({ expect }) => {
    expect(await usual.temporal.histories('temporal-sys-scheduler:renewed')).toHaveLength(2);
    await expect.poll(() => usual.backfills('renewed')).toEqual(['success 2', 'success 2']);
    expect(usual.days('renewed').sort()).toEqual([...dates(1, 2), ...dates(11, 12)]);
  });

  test('nothing is repeated by a revived keeper, a lost ledger, or a DAG deployed anew', async ({ expect }) => {
    const { backfill, backfills, client, days, deploy, server, temporal } = usual;
    const again = (date) => backfill('reborn', date, date + 1, '--overlap-policy', 'AllowAll');
    await again(1);
    await expect.poll(() => backfills('reborn')).toEqual(['success 2']);

    await temporal.terminate('reborn/keeper');
    await again(3);
    await expect.poll(() => backfills('reborn')).toEqual(['success 2', 'success 2']);

    await server.temporal('workflow', 'delete', '--workflow-id', 'reborn/keeper');
    await expect.poll(() => temporal.ledger('reborn')).toBeUndefined();
    await backfill('reborn', 5, 7);
    // The earlier backfills come back too, if the store's copy had them.
    await expect.poll(async () => (await backfills('reborn')).at(-1)).toBe('success 3');

    await client.delete('reborn');
    await deploy();
    await again(8);
    await expect.poll(() => backfills('reborn')).toEqual(['success 2']);
    expect(days('reborn').sort()).toEqual(dates(1, 9));
  });
});
