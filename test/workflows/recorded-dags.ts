// The DAGs whose histories are recorded. Between them they make the workflows issue every kind of command.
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
const hang = step('hang', { run: ({ signal }) => once(signal, 'abort').then(() => signal.throwIfAborted()) });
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

export default [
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
