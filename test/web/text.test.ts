import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { formatIssue } from '../../src/define/spec/issues.js';
import type { ParamField } from '../../src/protocol/param-field.js';
import { inParamWords } from '../../src/web/ui/actions/params-faults.js';
import { inButtonWords, inFieldWords } from '../../src/web/ui/data/page-words.js';
import { toParams, toTexts } from '../../src/web/ui/actions/params-text.js';
import { formatDate, formatInput } from '../../src/web/ui/data/time.js';
import { foldFamilies } from '../../src/web/ui/overview/families.js';
import { addText, plainText } from '../../src/web/ui/task/log-lines.js';

describe('the form for params', () => {
  const fields: ParamField[] = [
    { name: 'to', type: 'string' },
    { name: 'share', type: 'number' },
    { name: 'full', type: 'boolean' },
    { name: 'size', type: 'choice', choices: [1, '1'] },
    { name: 'constructor', type: 'json' },
  ];
  const read = (texts: object) => toParams(fields, new Map(Object.entries(texts)));

  test.each([{}, { to: ' 5 ', share: 0, full: false, size: '1', constructor: [null] }, { size: 1 }])(
    'holds %j without changing it',
    (params) => expect(toParams(fields, toTexts(fields, params))).toEqual(params),
  );

  test.each([{ to: 5 }, { to: '' }, { to: 'two\nlines' }, { size: 2 }, { other: 1 }, { share: null }])(
    'leaves %j to raw JSON',
    (params) => expect(toTexts(fields, params)).toBeUndefined(),
  );

  test('reads a number as a browser lets it be typed, and names the field of a slip', () => {
    expect(['.5', '-.5', '007', '0', '1e3', ' '].map((share) => read({ share }).share)).toEqual([
      0.5,
      -0.5,
      7,
      0,
      1000,
      undefined,
    ]);
    expect(() => read({ share: '9007199254740993' })).toThrow(/^share: .*too many digits/);
    expect(() => read({ constructor: '[1,' })).toThrow('constructor: It is not JSON.');
  });
});

test('a refusal names fields, but a command keeps its flags', () => {
  expect(inFieldWords('Swap --from and --to. Or `tempodag rerun d --from x`, for "a --to".')).toBe(
    'Swap “From” and “To”. Or `tempodag rerun d --from x`, for "a --to".',
  );
});

test.each([
  ['Run it with `tempodag backfill d --from "1" --to "1"`.', 'Run it with “Backfill”.'],
  ["To try now, use `tempodag rerun d 1 --task 'a[b c]'`.", 'To try now, use “Rerun task” on a[b c].'],
  ['Use `tempodag mark d 1 --task a --as success`.', 'Use “Mark task” on a.'],
  ['It is paused, so also run `tempodag resume d`.', 'It is paused, so also use the switch on the DAG’s page.'],
  ['It waits for "a"; `tempodag why d 1 a` says what holds that up.', 'It waits for "a".'],
  ['It has no run. See `tempodag why d "1"`.', 'It has no run.'],
  ['Start one with `tempodag worker`.', 'Start one with `tempodag worker`.'],
  ['Use `tempodag mark d --from A --to B`.', 'Use `tempodag mark d --from A --to B`.'],
])('a command gives way to a button, if there is one: %s', (message, expected) => {
  expect(inButtonWords(message)).toBe(expected);
});

test('what Zod finds wrong with params is said of their JSON, and an author’s own sentence stays', () => {
  const schema = z.strictObject({
    to: z.string(),
    rows: z.array(z.object({ id: z.int() })),
    tags: z.array(z.string()).min(2),
    size: z.enum(['s', 'm']),
    share: z.number().max(1),
    code: z.string('Ask finance for it'),
  });
  const { issues } = schema.safeParse({ rows: [{ id: 1.5 }], tags: [], size: 'l', share: 2, other: 1 }).error;
  const said = issues.map((issue) => inParamWords(`These params do not fit "d": ${formatIssue('params', issue)}`));
  expect(said.map((text) => text.split('"d": ')[1])).toEqual([
    'to is required',
    'rows[0].id must be a whole number',
    'tags must have at least 2 items',
    'size must be one of "s", "m"',
    'share must be at most 1',
    'code: Ask finance for it',
    'params cannot have "other"',
  ]);
});

test('a log’s lines end at a bare carriage return too, however it arrives, and lose their colours', () => {
  const text = '10%\r50%\r\u001b[31mdone\u001b[0m\r\nnext\n';
  for (const pieces of [[text], [...text]]) {
    const lines = [''];
    for (const piece of pieces) addText(lines, piece);
    expect(lines.map(plainText)).toEqual(['10%', '50%', 'done', 'next', '']);
  }
});

test('the two runs of a repeated hour differ, with seconds too', () => {
  const times = ['2024-11-03T05:30:15.000Z', '2024-11-03T06:30:15.000Z'];
  const expected = ['2024-11-03 01:30:15-04:00', '2024-11-03 01:30:15-05:00'];
  for (const format of [formatDate, formatInput]) {
    expect(times.map((time) => format(time, 'America/New_York'))).toEqual(expected);
  }
});

test('a family is one row, unless it has one DAG', () => {
  const rows = foldFamilies(['bill', 'bill.a', 'bill.b.eu', 'lone.x'].map((dagId) => ({ dagId })));
  expect(rows.map(({ family, dags }) => [family, ...dags.map(({ dagId }) => dagId)])).toEqual([
    [undefined, 'bill'],
    ['bill', 'bill.a', 'bill.b.eu'],
    [undefined, 'lone.x'],
  ]);
});
