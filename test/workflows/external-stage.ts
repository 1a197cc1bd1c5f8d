import { runId } from '../../src/protocol/names.js';
import { day, stage } from '../client/stage.js';
import { otherApplication } from '../support/other-application.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';

const taskQueue = 'billing';
const SOURCE = `const taskQueue = '${taskQueue}';
  const flow = (type, options) => t.workflow({ id: 'call', type, taskQueue, ...options });
  const act = (type, options) => t.activity({ id: 'call', type, taskQueue, ...options });
  const one = (id, last, options) => dag({ id, ...january, tasks: [last], ...options });
  const tidy = (call) => step('tidy', { after: [call], teardown: true });

  const list = task({ id: 'list', run: () => ['a', 'bb'] });
  const echo = flow('echo', { inputs: { name: t.each(list) }, pool: t.pool('billing', 1), output: z.tuple([z.string(), z.string()]),
    args: ({ inputs, logicalDate }) => [inputs.name, logicalDate.toISODate()] });
  const measure = act('measure', { id: 'measure', inputs: { echo }, args: ({ inputs }) => [inputs.echo[1][0].repeat(50_000)] });
  const poll = t.sensor({ id: 'poll', every: '100ms', run: ({ dagId }) => (record({ dag: dagId, task: 'poll' }), records().some((r) => r.task === 'enough')) });
  t.secret('BILLING_KEY');

  const all = [
    one('values', measure),
    one('large', flow('echo', { args: () => ['x'.repeat(200_000)] })),
    one('declined', flow('refuse', { args: [false], retries: 1, retryDelay: '0s' })),
    one('final', flow('refuse', { args: [true], retries: 1, retryDelay: '0s' })),
    one('misshapen', flow('echo', { output: z.string(), retries: 1, retryDelay: '0s' })),
    one('binary', flow('bytes')),
    one('leaky', flow('echo', { args: () => [process.env.BILLING_KEY] })),
    one('cancelled', tidy(flow('hold'))),
    one('late', flow('hold', { timeout: '5s' })),
    one('terminated', flow('hold')),
    one('beating', tidy(act('beat'))),
    one('unknown', flow('sendInvoice')),
    one('unregistered', act('mesure')),
    one('unserved', flow('echo', { taskQueue: 'biling' })),
    one('unserved_activity', act('measure', { taskQueue: 'biling' })),
    one('unserved_late', flow('echo', { taskQueue: 'biling', timeout: '2s' })),
    one('killed', step('last', { inputs: { held: flow('hold', { output: z.string() }) } })),
    one('many', act('measure', { inputs: { n: t.each([...Array(520).keys()]) }, args: () => ['x'.repeat(15_000)] })),
    one('stubborn', flow('ignore', { timeout: '10s' })),
    one('silent', act('doze', { heartbeatTimeout: '1s' })),
    one('stopped', flow('hold', { retries: 1, retryDelay: '0s' })),
    one('overdue', flow('hold'), { timeout: '30s' }),
    one('renewed', [step('enough', { after: [flow('hold')] }), poll]),
  ];`;

export const date = day(1);
export const idOf = (dagId: string) => runId(dagId, Date.parse(date));

/** A project with those DAGs, or just the `wanted` ones, beside another application. */
export async function externalStage(wanted?: string[]) {
  const server = await testServer({ dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 60 } });
  const exported = `export default all.filter(({ id }) => ${JSON.stringify(wanted)}?.includes(id) ?? true);`;
  const staged = await stage(server, SOURCE + exported, { env: { BILLING_KEY: 'sk-live-0123456789' } });
  const { project, client, deploy } = staged;
  const [other, worker] = await Promise.all([otherApplication(server, { taskQueue }), project.worker(), deploy()]);
  const begin = (dagId: string) => client.trigger(dagId, { date });
  return {
    ...staged,
    other,
    worker,
    temporal: await temporalOf(project),
    begin,
    finish: (dagId: string) => begin(dagId).then(() => client.wait(dagId, date)),
    why: (dagId: string) => client.why(dagId, date),
  };
}
