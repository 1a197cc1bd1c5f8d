// Compiled by types.test.ts, never run. A line that is expected to fail and does not is an error too.
import { z } from 'zod';
import { approval, dag, each, params, secret, sensor, shell, skip, task, waitFor, when } from '../../../src/index.js';
import { activity, workflow, type MappedTask, type Task } from '../../../src/index.js';
import type { TempodagClient } from '../../../src/client/index.js';
import { mock, simulate } from '../../../src/testing/index.js';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** `is<T>()(value)` compiles only if the value's type is exactly `T`. */
declare function is<Wanted>(): <Given>(value: Given, ...proof: Same<Given, Wanted> extends true ? [] : [never]) => void;
declare const coin: boolean;

// @ts-expect-error the check itself can fail
is<string>()(5);

const count = task({ id: 'count', run: async () => 5 + 5 });
const names = task({ id: 'names', run: () => [{ name: 'acme', tags: ['a'] }] });
const mode = task({ id: 'mode', run: () => (coin ? 'full' : 'incremental') });
const slowMode = task({ id: 'slow', run: async ({ attempt }) => (attempt ? 'full' : 'incremental') });
const modes = task({ id: 'modes', output: z.array(z.enum(['a', 'b'])), run: () => ['a'] });
const parsed = task({ id: 'parsed', output: z.object({ n: z.string().transform(Number) }), run: () => ({ n: '1' }) });
const Status = z.object({ status: z.enum(['ok', 'late']), pair: z.tuple([z.literal(1), z.string()]), rest: z.json() });
is<Task<z.output<typeof Status>>>()(
  task({ id: 'status', output: Status, run: async () => ({ status: 'ok', pair: [1, 'a'], rest: { a: [null] } }) }),
);
const skipping = task({ id: 'skipping', run: () => (coin ? skip('why') : Date.now()) });
const found = sensor({ id: 'found', run: async () => (coin ? String(coin) : coin ? null : false) });
const line = shell({ id: 'line', inputs: { count }, command: ({ inputs }) => ['echo', inputs.count.toFixed()] });
const json = shell({ id: 'json', command: 'echo 1', output: z.number(), env: { TOKEN: secret('TOKEN') } });

const mapped = task({
  id: 'mapped',
  inputs: { item: each(names, { key: 'name' }), n: each([1, 2], { key: (n) => n.toFixed() }) },
  run: ({ inputs }) => inputs.item.name.repeat(inputs.n),
});
is<MappedTask<string>>()(mapped);
is<MappedTask<number>>()(task({ id: 'ordered', after: [count, each(mapped)], run: () => Date.now() }));
is<Task<number>>()(
  task({ id: 'plain', after: [count, 'id', [line, json], when(mode, 'full')], run: () => Date.now() }),
);

task({
  id: 'consumer',
  inputs: {
    count,
    parsed,
    skipping,
    found,
    line,
    json,
    mapped,
    item: each(mapped),
    pair: [count, line],
    many: [1, 2].map(() => count),
    token: secret('TOKEN'),
    settings: params(z.object({ limit: z.number().default(1) })),
  },
  run: ({ inputs, interval, log }) => {
    is<number>()(inputs.count);
    is<{ n: number }>()(inputs.parsed);
    is<number>()(inputs.skipping);
    is<string>()(inputs.found);
    is<string>()(inputs.line);
    is<number>()(inputs.json);
    is<string[]>()(inputs.mapped);
    is<string>()(inputs.item);
    is<[number, string]>()(inputs.pair);
    is<number[]>()(inputs.many);
    is<string>()(inputs.token);
    is<{ limit: number }>()(inputs.settings);
    is<string>()(interval.start.toISO());
    log.warn('a', 1);
    // @ts-expect-error a wrong input name
    log(inputs.cuont);
  },
});

task({
  id: 'lenient',
  rule: 'all_done',
  inputs: { count, mapped, item: each(mapped), element: each(modes), token: secret('TOKEN') },
  run: ({ inputs }) => {
    is<(string | undefined)[] | undefined>()(inputs.mapped);
    is<string | undefined>()(inputs.item);
    is<'a' | 'b'>()(inputs.element);
    is<string>()(inputs.token);
    // @ts-expect-error an unhandled undefined
    return inputs.count + 1;
  },
});

task({ id: 'tidy', teardown: true, inputs: { count }, run: ({ inputs }) => is<number | undefined>()(inputs.count) });
// @ts-expect-error a task without inputs has none
task({ id: 'none', run: ({ inputs }) => inputs.anything });

when(modes, 'a');
when(slowMode, 'incremental');
when(task({ id: 'flag', run: () => coin }), true);
// @ts-expect-error a wrong when value
when(mode, 'partial');
// @ts-expect-error a wrong when value, from an async task
when(slowMode, 'partial');
// @ts-expect-error a wrong element
when(modes, 'c');
// @ts-expect-error not a list
each(count);
// @ts-expect-error not a property that can name an item
each(names, { key: 'tags' });
// @ts-expect-error a result that breaks the schema
task({ id: 'broken', output: z.object({ id: z.number() }), run: () => ({ id: '1' }) });
// @ts-expect-error a misspelt option
task({ id: 'misspelt', retrys: 1, run: () => {} });
// @ts-expect-error a wait takes no slot
approval({ id: 'approve', pool: undefined });

const amount = task({ id: 'amount', run: () => 30 });
const signed = approval({
  id: 'signed',
  inputs: { amount },
  message: ({ inputs }) => `Pay ${inputs.amount.toFixed(2)}?`,
});
task({ id: 'pay', inputs: { signed }, run: ({ inputs }) => is<string | undefined>()(inputs.signed.note) });
// @ts-expect-error under this rule an input may be missing
approval({ id: 'unsure', rule: 'all_done', inputs: { amount }, message: ({ inputs }) => inputs.amount.toFixed(2) });
// @ts-expect-error an approval cannot be mapped
approval({ id: 'mapped', inputs: { one: each([1, 2]) } });

const upstream = dag({ id: 'upstream', tasks: [count, [line, json], task({ id: 'inline', run: () => {} })] });
dag({ id: 'downstream', tasks: [waitFor({ dag: upstream, task: 'count' }), waitFor({ id: 'w', dag: 'other' })] });

const billing = { type: 'send', taskQueue: 'billing' };
const receipt = workflow({
  id: 'receipt',
  ...billing,
  inputs: { amount },
  args: ({ inputs }) => [inputs.amount.toFixed(2)],
  output: z.object({ paid: z.number() }),
});
is<Task<{ paid: number }>>()(receipt);
const sizes = activity({ id: 'sizes', ...billing, inputs: { n: each([1, 2]) }, output: z.number() });
is<MappedTask<number>>()(sizes);
// @ts-expect-error arguments are a list
workflow({ id: 'bare', ...billing, args: () => 1 });
// @ts-expect-error a secret would reach Temporal's history
workflow({ id: 'told', ...billing, inputs: { key: secret('KEY') } });

declare const client: TempodagClient;
void client
  .execute(upstream)
  .then((run) => [is<{ paid: number }>()(run.output(receipt)), is<number[]>()(run.output(sizes))]);
// @ts-expect-error an id says nothing of the tasks
void client.execute('upstream').then((run) => run.output);

void simulate(upstream, {
  mocks: [
    mock(receipt, { paid: 1 }),
    mock(amount, ({ attempt }) => attempt),
    mock(sizes, 1, { item: 0 }),
    mock(signed, true),
  ],
});
mock(amount, new Error('Gone.'));
// @ts-expect-error not what the task gives
mock(receipt, { paid: '1' });
// @ts-expect-error nor is this
mock(amount, () => 'thirty');
// @ts-expect-error a mapped task is mocked item by item
mock(sizes, [1, 2]);
// @ts-expect-error it has no items
mock(amount, 1, { item: 0 });
