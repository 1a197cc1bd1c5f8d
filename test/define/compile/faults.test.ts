import { expect, test } from 'vitest';
import { z } from 'zod';
import { compileDag } from '../../../src/define/compile/compile.js';
import { formatFault } from '../../../src/define/compile/fault.js';
import {
  approval,
  asset,
  at,
  cron,
  dag,
  each,
  every,
  onAssets,
  params,
  pool,
  secret,
  sensor,
  shell,
  task,
  waitFor,
  webhook,
  when,
} from '../../../src/index.js';

const run = () => {};
const step = (id, options = {}) => task({ id, run, ...options });
const start = '2024-10-01';
const a = step('a');

async function faultsOf(options) {
  const { plan, faults } = await compileDag(dag({ id: 'd', tasks: [a], ...options }), 'dags/d.ts');
  expect(plan).toBeUndefined();
  for (const { fix } of faults) expect(fix).toMatch(/^[A-Z].*[.?]$/);
  return faults.map(formatFault);
}

test.each([
  [{ id: 'a/b' }, '`id`: "a/b" is not a valid id.'],
  [{ id: '..' }, 'not a valid id'],
  [{ id: undefined }, '`id` is missing.'],
  [{ tasks: [] }, 'It has no tasks.'],
  [{ tasks: a }, '`tasks` is the task "a". Use an array'],
  [{ tasks: [a, undefined] }, '`tasks[1]`: undefined is not a task.'],
  [{ tasks: Array.from({ length: 20_001 }, (_, n) => step(`t${n}`)) }, 'the limit is 20000'],
  [{ shedule: '@daily' }, 'Did you mean "schedule"?'],
  [{ start_date: start }, 'Did you mean "start"?'],
  [{ retries: 2 }, 'Move it into `defaults`.'],
  [{ defaults: { retrys: 2 } }, 'Did you mean "retries"?'],
  [{ defaults: { retries: '2' } }, '`defaults.retries`: "2" is not a whole number'],
  [{ catchup: 'false' }, 'not a boolean'],
  [{ maxActiveRuns: 0 }, 'of 1 or more'],
  [{ tags: 'finance' }, 'Use an array'],
  [{ schedule: '@daily' }, 'needs `start`'],
  [{ start, schedule: '0 25 * * *' }, 'has "25" in its hour field'],
  [{ start, schedule: '0 0 0 * * *' }, 'has 6 fields'],
  [{ start, schedule: '*/90 * * * *' }, 'or every()'],
  [{ start, schedule: 'daily' }, 'is not a preset'],
  [{ start, schedule: at('0 0 30 2 *') }, 'never fires'],
  [{ start, schedule: cron('@daily', { except: ['2024-12-25 10:00'] }) }, 'not a whole day'],
  [{ start, schedule: every('1500ms') }, 'whole number of seconds'],
  [{ start, schedule: every('1 month') }, 'differ in length'],
  [{ start, schedule: asset('a') }, 'asset(...) is not a schedule'],
  [{ schedule: onAssets([]) }, 'lists no asset'],
  [{ schedule: onAssets(['orders']) }, '"orders" is not an asset'],
  [{ start: '2024-10-02', end: '2024-10-03', schedule: '@monthly' }, 'never fires from `start`'],
  [{ start, end: '2024-09-30' }, 'is before `start`'],
  [{ start: '01/10/2024' }, 'ambiguous'],
  [{ start: '2024-11-03 01:30', timezone: 'America/New_York' }, '"2024-11-03 01:30-04:00" or "2024-11-03 01:30-05:00"'],
  [{ timezone: 'Europe/Londn' }, 'Did you mean "Europe/London"?'],
  [{ timezone: 'IST' }, 'not a time zone'],
  [{ delay: 300 }, 'has no unit'],
  [{ timeout: '0s' }, 'longer than zero'],
  [{ onDeadline: run }, 'no `deadline`'],
  [{ onFailure: 'https://example.com/password' }, '`onFailure`: a URL is not a callback'],
  [{ onFailure: webhook(undefined) }, 'no http or https address'],
  [{ onFailure: webhook('https://a.example', { body: { text: 'hi' } }) }, 'a function of the alert'],
  [{ onFailure: webhook('https://a.example', { bdy: run }) }, 'only option is `body`'],
  [{ onFailure: webhook('https://a.example', run) }, 'only option is `body`'],
  [
    { start, schedule: '@daily', tasks: [step('p', { inputs: { p: params(z.object({ n: z.number() })) } })] },
    'params.n',
  ],
])('DAG fault %#: $1', async (options, message) => {
  expect(await faultsOf(options)).toEqual([expect.stringContaining(message)]);
});

test.each([
  [step('a'), 'task "a": Two different tasks have this id.'],
  [step('t', { after: ['A'] }), 'task "t": `after[0]`: "A" is not a task of this DAG. Did you mean "a"?'],
  [step('t', { after: ['t'] }), 'cycle: t -> t.'],
  [step('t', { after: [dag({ id: 'x' })] }), 'use waitFor'],
  [step('t', { after: [when(a, new Date())] }), 'would not come back from JSON'],
  [step('t', { dependsOn: [a] }), 'Did you mean "after"?'],
  [step('t', { inputs: [a] }), 'not an object of named sources'],
  [step('t', { inputs: { x: 5 } }), '`inputs.x`: 5 is not a source'],
  [step('t', { inputs: { x: undefined } }), 'import each other'],
  [
    step('t', { inputs: { x: secret('the-value-itself') } }),
    "`inputs.x`: what secret() is given is not a variable's name",
  ],
  [step('t', { inputs: { x: each([1, NaN]) } }), 'item 1 would not come back'],
  [step('t', { inputs: { x: each([{ k: 1 }, { k: 1 }], { key: 'k' }) } }), 'Items 0 and 1 have the same key, "1".'],
  [step('t', { inputs: { x: each([{ k: 1 }], { key: 'name' }) } }), 'The key of item 0 is undefined'],
  [step('t', { inputs: { x: each([1]), y: each([1, 2]) } }), 'have 1 and 2 items'],
  [step('t', { inputs: { x: each(Array(200_001).fill(0)) } }), 'the limit is 200000'],
  [step('t', { rule: 'all_sucess' }), 'Did you mean "all_success"?'],
  [step('t', { run: Promise.resolve() }), 'a promise is not a function'],
  [step('t', { output: { type: 'object' } }), 'not a Standard Schema'],
  [step('t', { batch: 10 }), 'not mapped'],
  [step('t', { dependsOnPast: true }), 'no time schedule'],
  [step('t', { teardown: true, rule: 'one_failed' }), 'cannot be one_failed'],
  [step('t', { pool: 'db' }), '"db" is not a pool'],
  [step('t', { pool: pool('db', 2), after: [step('u', { pool: pool('db', 3) })] }), '3 slots here, and 2 elsewhere'],
  [step('t', { every: '1m' }), 'use sensor()'],
  [shell({ id: 't', command: ['curl', secret('TOKEN')] }), 'Pass it in `env`.'],
  [shell({ id: 't', command: 'true', env: { PORT: 80 } }), '80 is not a string'],
  [sensor({ id: 't' }), '`run` is missing.'],
  [approval({ id: 't', pool: pool('db', 1) }), 'takes no worker or pool slot'],
  [waitFor({ dag: 'up', after: [each([1])] }), 'cannot be mapped'],
])('task fault %#: $1', async (faulty, message) => {
  expect(await faultsOf({ tasks: [a, faulty] })).toEqual([expect.stringContaining(message)]);
});

test('all faults come at once, each with its place, and a cycle as its path', async () => {
  const x = step('x', { after: ['z'], timeout: 'soon' });
  const faults = await faultsOf({ timezone: 'Mars', tasks: [step('z', { inputs: { y: step('y', { after: [x] }) } })] });
  expect(faults).toEqual([
    expect.stringMatching(/^dags\/d.ts: DAG "d": `timezone`: "Mars" is not a time zone/),
    expect.stringMatching(/^dags\/d.ts: DAG "d", task "x": `timeout`: "soon" is not a duration/),
    expect.stringContaining('cycle: z -> x -> y -> z.'),
  ]);
});

test('no argument makes a constructor or the compiler throw', async () => {
  for (const junk of [undefined, null, 5, 'x', [], [null], {}, run, Symbol('s'), 1n, Object.create(null)]) {
    const sources = [each(junk, junk), when(junk, junk), params(junk), secret(junk)];
    const names = 'id after inputs rule run command env dag task produces pool output timeout onFailure'.split(' ');
    const options = Object.fromEntries(names.map((name) => [name, junk]));
    const tasks = [task, shell, sensor, waitFor, approval].flatMap((make) => [make(junk), make(options)]);
    tasks.push(step('s', { inputs: { ...sources }, after: sources, pool: pool(junk, junk), produces: [asset(junk)] }));
    for (const schedule of [junk, cron(junk, junk), every(junk), onAssets(junk, junk)]) {
      const spec = dag({
        id: junk,
        tasks,
        schedule,
        start: junk,
        timezone: junk,
        defaults: junk,
        onFailure: webhook(junk),
      });
      expect((await compileDag(spec)).faults).not.toEqual([]);
    }
    expect((await compileDag(dag(junk))).faults).not.toEqual([]);
  }
});
