// The DAGs whose histories are recorded. Between them they make the workflows issue every kind of command.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { approval, asset, dag, each, onAssets, params, pool, sensor, task, waitFor, when } from 'tempodag';
import { z } from 'zod';

const january = { schedule: '@daily', start: '2024-01-01', end: '2024-01-31' };
const orders = asset('orders');
const warehouse = pool('warehouse', 1);
const nothing = () => {};
const step = (id, options = {}) => task({ id, run: nothing, ...options });
const failIf = (condition) => {
  if (condition) throw new Error('The source is down.');
};
const stay = ({ signal }) => once(signal, 'abort').then(() => signal.throwIfAborted());
const hang = step('hang', { run: stay });
const cleanUp = step('clean_up', { after: [hang], teardown: true });

const list = step('list', { run: () => ['a', 'b', 'c'] });
const match = step('match', {
  inputs: { name: each(list, { key: String }) },
  batch: 2,
  pool: warehouse,
  retries: 1,
  retryDelay: '1s',
  onRetry: nothing,
  run: ({ inputs, attempt }) => failIf(inputs.name === 'b' && attempt === 1),
});
const file = sensor({ id: 'file', every: '1s', timeout: '3s', onTimeout: 'skip', run: () => false });
const review = approval({ id: 'review', after: [match] });
const publish = step('publish', { after: [review, file], rule: 'none_failed', produces: [orders] });
const crash = step('crash', { isolate: true, allowFailure: true, run: () => process.kill(process.pid, 'SIGKILL') });

const single = pool('single', 1);
const refunds = asset('refunds');
/** Too long for gzip to see that it repeats, so a list of these goes to the store. */
const noise = createHash('shake256', { outputLength: 30_000 }).digest('base64');

export default [
  dag({ id: 'terminated', ...january, tasks: [step('first'), step('stay', { after: ['first'], run: stay })] }),
  dag({ id: 'unheard', ...january, tasks: [step('elsewhere', { queue: 'silent' })] }),
  dag({ id: 'large', ...january, tasks: [step('map', { inputs: { text: each(Array(16).fill(noise)) }, batch: 16 })] }),
  dag({
    id: 'zoned',
    schedule: '30 1,2 * * *',
    timezone: 'America/New_York',
    start: '2024-03-01',
    end: '2024-11-30',
    tasks: [step('load')],
  }),
  dag({ id: 'both', schedule: onAssets([orders, refunds]), tasks: [step('read')] }),
  dag({ id: 'contender', ...january, tasks: ['a', 'b', 'c'].map((id) => step(id, { pool: single, run: stay })) }),
  dag({ id: 'unmet', ...january, tasks: [waitFor({ id: 'wait', dag: 'terminated' })] }),
  dag({
    id: 'mapping',
    ...january,
    maxParallel: 2,
    tasks: [
      step('map', {
        inputs: { n: each([0, 1, 2, 3, 4, 5, 6, 7]) },
        batch: 2,
        run: (context) => (context.inputs.n < 3 ? context.inputs.n : stay(context)),
      }),
    ],
  }),
  dag({ id: 'etl', ...january, onSuccess: nothing, tasks: [publish, step('other', { after: [when(list, 'z')] })] }),
  dag({ id: 'consumer', schedule: onAssets([orders]), tasks: [step('read')] }),
  dag({ id: 'waiter', ...january, tasks: [waitFor({ id: 'wait', dag: 'etl', task: 'publish' })] }),
  dag({
    id: 'failing',
    ...january,
    onFailure: nothing,
    tasks: [
      crash,
      step('extract', { inputs: { options: params(z.object({ limit: z.number().default(1) })) } }),
      step('load', { after: ['extract'], run: ({ rerun }) => failIf(rerun === 0) }),
    ],
  }),
  dag({ id: 'cancelled', ...january, tasks: [cleanUp, approval({ id: 'marked' }), step('again')] }),
  dag({ id: 'timeout', ...january, timeout: '3s', tasks: [cleanUp] }),
  dag({ id: 'backfilled', ...january, maxActiveRuns: 1, tasks: [step('load', { dependsOnPast: true })] }),
  dag({
    id: 'late',
    schedule: '@daily',
    start: '2024-01-01',
    deadline: '1s',
    onDeadline: nothing,
    tasks: [approval({ id: 'review' })],
  }),
];
