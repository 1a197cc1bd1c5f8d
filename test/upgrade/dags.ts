import { IMPORTS } from '../client/stage.js';

/** Work of every kind, in the words that every release knows. What is left half done waits for the gate `go`. */
export const DAG_FILE = `${IMPORTS}
import { existsSync } from 'node:fs';
const isOpen = () => existsSync(new URL('../gates/go', import.meta.url));
const held = ({ signal }) => gate('go', signal);
const one = t.pool('one', 1);
const [orders, refunds] = [t.asset('orders'), t.asset('refunds')];
const first = step('first', {}, ({ log, logicalDate }) => (log('It ran.'), { day: logicalDate.day }));
const last = (parent) =>
  step('last', { inputs: { first }, after: [parent] }, ({ inputs }) => inputs.first.day);
const line = (id, middle, options = {}) => dag({ id, ...january, ...options, tasks: [last(middle)] });
const slow = step('slow', { after: [first] }, held);
const pooled = (id) =>
  step(id, { pool: one }, async (context) => {
    await held(context);
    record({ slot: 'taken' });
    await new Promise((resolve) => setTimeout(resolve, 200));
    record({ slot: 'left' });
  });

export default [
  line('running', slow, { onSuccess: ({ runId }) => record({ alert: runId }) }),
  line('marked', step('remote', { after: [first], queue: 'remote' })),
  line('retrying', step('flaky', { after: [first], retries: 1000, retryDelay: '4s', retryBackoff: 1 }, () => {
    if (!isOpen()) throw new Error('Not yet.');
  })),
  line('sensing', t.sensor({ id: 'file', after: [first], every: '3s', run: isOpen })),
  line('approving', t.approval({ id: 'review', after: [first] })),
  line('waiting', t.waitFor({ id: 'wait', dag: 'running', after: [first] })),
  line('terminated', slow),
  line('backfilled', step('slow', { after: [first] }, (context) => context.logicalDate.day > 2 && held(context)), {
    maxActiveRuns: 2,
  }),
  dag({ id: 'mapping', ...january, tasks: [
    step('map', { inputs: { n: t.each([0, 1, 2, 3]) }, batch: 2 }, (context) => context.inputs.n < 2 || held(context)),
  ] }),
  dag({ id: 'pooled', ...january, tasks: [pooled('a'), pooled('b')] }),
  dag({ id: 'producer', ...january, tasks: [step('write', { produces: [orders] })] }),
  dag({ id: 'consumer', schedule: t.onAssets([orders, refunds]), tasks: [
    step('read', {}, ({ assetEvents }) => assetEvents.map(({ asset }) => asset).sort()),
  ] }),
  dag({ id: 'paused', schedule: t.onAssets([orders]), tasks: [step('read')] }),
  dag({ id: 'ended', ...january, tasks: [
    step('large', { after: [first] }, () => 'row '.repeat(20_000)),
    step('check', { after: [first] }, ({ logicalDate, rerun }) => {
      if (logicalDate.day === 2 && rerun === 0) throw new Error('It is wrong.');
    }),
  ] }),
];
`;
