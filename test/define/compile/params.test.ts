import { expect, test } from 'vitest';
import { z } from 'zod';
import { checkParams, readParams } from '../../../src/define/compile/params.js';
import { dag, params, task } from '../../../src/index.js';

const tasksOf = (schemas) =>
  schemas.map((schema, index) => task({ id: `t${index}`, inputs: { given: params(schema) }, run: () => {} }));
const check = (schemas, given) => checkParams(dag({ id: 'd', tasks: tasksOf([schemas].flat()) }), given);
const five = z.number().default(5);
const cents = five.transform((n) => n * 100);

test.each([
  ['a transform', [z.object({ n: cents, m: five })], { n: 5, m: 5 }],
  ['a nested one', [z.object({ in: z.object({ n: cents }).prefault({}) })], { in: {} }],
  ['one of the whole', [z.object({ n: five }).transform(({ n }) => ({ cents: n * 100 }))], { n: 5 }],
  ['one to a Date', [z.object({ n: five.transform((n) => new Date(n)) })], { n: 5 }],
  ['one beside a type that JSON Schema lacks', [z.object({ n: cents, m: five, d: z.date().optional() })], { m: 5 }],
  ['schemas that disagree', [z.object({ n: five, m: five }), z.object({ n: z.number().default(6) })], { m: 5 }],
  ['a default that changes', [z.object({ n: z.string().default(() => crypto.randomUUID()) })], {}],
])('with %s, giving the Plan’s defaults is the same as giving nothing', async (_, schemas, defaults) => {
  expect((await readParams(tasksOf(schemas), true, expect.unreachable)).defaults).toEqual(defaults);
});

const shop = z.object({ shop: z.string(), limit: five });

test.each([
  ['beside a required param', shop, { shop: 'a', limt: 3 }, 'params.limt'],
  ['of an optional param', z.object({ limit: z.number().optional() }), { limt: 3 }, 'params.limt'],
  ['in an object', z.object({ query: shop }), { query: { shop: 'a', limt: 3 } }, 'params.query.limt'],
  ['in a list', z.object({ all: z.array(shop) }), { all: [{ shop: 'a', Limit: 3 }] }, 'params.all[0].Limit'],
  ['under a transform', shop.transform(({ limit }) => limit), { shop: 'a', limt: 3 }, 'params.limt'],
  ['under a copy', z.preprocess((given) => ({ ...given }), shop), { shop: 'a', limt: 3 }, 'params.limt'],
  ['of another task’s param', [z.object({ shop: z.string() }), shop], { shop: 'a', limt: 3 }, 'params.limt'],
  [
    'beside a default that changes',
    shop.extend({ n: z.number().default(Math.random) }),
    { shop: 'a', limt: 3 },
    'params.limt',
  ],
])('a slip %s is refused', async (_, schema, given, place) => {
  expect(await check(schema, given)).toEqual([`${place}: no schema has this name; did you mean "limit"?`]);
});

test.each([
  ['qyt', 'qty'],
  ['dry', 'dryRun'],
])('%s is taken for %s', async (typed, meant) => {
  const schema = z.object({ qty: five, dryRun: z.boolean().default(false) });
  expect(await check(schema, { [typed]: 3 })).toEqual([expect.stringContaining(`"${meant}"?`)]);
});

const renamed = z.strictObject({ max_rows: five }).transform((given) => ({ maxRows: given.max_rows }));

test.each([
  ['another schema has it', [z.object({ limit: five }), z.object({ limits: five })], { limits: 3 }],
  ['a transform renames it', renamed, { max_rows: 3 }],
  ['a transform renames it, and it is the default', renamed, { max_rows: 5 }],
  ['the schema keeps any name', z.looseObject({ limit: five }), { limits: 3 }],
  ['it is in a record', z.object({ by: z.record(z.string(), z.number()) }), { by: { a1: 1, a2: 2, them: 3 } }],
  ['the schema clones it', z.any().transform((given) => structuredClone(given)), { limt: 3 }],
])('a name that is like another is no slip if %s', async (_, schema, given) => {
  expect(await check(schema, given)).toEqual([]);
});

const fieldsOf = async (...schemas) => (await readParams(tasksOf(schemas), false, expect.unreachable)).fields;

test('a form has a field for each param of every schema, and no default that could change', async () => {
  const first = z.object({
    day: z.iso.date().describe('Which'),
    n: z.int().min(1).optional(),
    id: z.string().default(() => crypto.randomUUID()),
  });
  const second = z.object({
    n: z.number(),
    mode: z.enum(['a', 'b']),
    full: z.boolean().optional(),
    shops: z.string().array(),
  });
  expect(await fieldsOf(first, second)).toEqual([
    { name: 'day', type: 'string', format: 'date', description: 'Which', required: true },
    { name: 'n', type: 'integer', min: 1, required: true },
    { name: 'id', type: 'string' },
    { name: 'mode', type: 'choice', choices: ['a', 'b'], required: true },
    { name: 'full', type: 'boolean' },
    { name: 'shops', type: 'json', required: true },
  ]);
});

test.each([
  ['has a type that JSON Schema lacks', z.object({ d: z.date().optional() })],
  ['has no names of its own', z.record(z.string(), z.number())],
  [
    'is too large for every run to carry',
    z.object({ shop: z.enum(Array.from({ length: 2000 }, (_, n) => `shop${n}`)) }),
  ],
])('there is no form if one schema %s', async (_, schema) => {
  expect(await fieldsOf(z.object({ n: five }), schema)).toBeUndefined();
});
