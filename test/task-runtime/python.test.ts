import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { packagePath } from '../../src/base/package-path.js';
import { python, secret } from '../../src/index.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { scratchFolder } from '../support/folder.js';
import { inVenv, VENV } from '../support/python.js';
import { perform, RUN } from './perform.js';

const NAMESAKE = 'import json\ndef run(): return json.dumps([1])';
const root = scratchFolder({
  'beside.py': 'TWO = 0',
  'jobs/beside.py': 'TWO = 2',
  'my-jobs/spawns.py': `import multiprocessing
def double(n): return n * 2
def run():
    with multiprocessing.get_context("spawn").Pool(1) as pool: return pool.map(double, [1, 2])`,
  'my-jobs/json.py': NAMESAKE,
  '.jobs/json.py': NAMESAKE,
  'jobs/relative.py': 'from .beside import TWO\ndef two(): return TWO',
  'jobs/needy.py': 'import no_such_package',
  'jobs/orders.py': `
import asyncio, dataclasses, datetime, logging, os, sys, time
import beside

@dataclasses.dataclass
class Summary:
    rows: int
    names: tuple

def clean(rows, name="all"): return Summary(rows * beside.TWO, (name,))
async def later(rows):
    await asyncio.sleep(0)
    return rows
def model():
    import pydantic
    class Day(pydantic.BaseModel):
        day: datetime.date
    return Day(day=datetime.date(2024, 10, 1))
def nothing(): pass
def when(context):
    start = context.interval.start
    return [start.isoformat(), str(start.tzinfo), (context.interval.end - context.logical_date).days, context.idempotency_key]
def finds(context):
    context.metric("rows", 3)
    context.warn("few")
    context.unchanged()
def resumes(context):
    if context.progress: return context.progress
    context.save_progress({"page": 2})
    context.retry_after(1.5)
def skips(context):
    try: context.skip("no file")
    except Exception: return "caught"
def fails(context): context.fail("bad total", {"by": 3})
def swallows(context):
    for end in (context.skip, context.fail):
        try: end("bad total")
        except: pass
async def groups(context):
    async def one(): context.skip("no file")
    async with asyncio.TaskGroup() as group: group.create_task(one())
def imports(): import no_such_package
def lasts(context): return (context.interval.end - context.interval.start).total_seconds()
def inner(): raise ValueError("bad row")
def raises(): inner()
def exits(): sys.exit(0)
def dies(): os._exit(3)
def returns(code): return eval(code)
def tells(token):
    print("printed", token)
    logging.info("logged")
    raise RuntimeError(token)
def waits():
    try:
        print("waiting")
        # Python does not see a signal that comes just before a sleep until that sleep is over.
        while True: time.sleep(0.05)
    finally:
        time.sleep(0.1)
        open("cleaned", "w").write("up")
`,
});
symlinkSync(VENV, join(root, '.venv'));

function call(name, inputs = {}, options = {}, request = {}, host = {}) {
  const given = Object.fromEntries(Object.entries(inputs).map(([key, json]) => [key, { json }]));
  const task = python({ id: 'py', call: name.includes(':') ? name : `jobs/orders.py:${name}`, ...options });
  return perform(task, { inputs: given, pass: 0, job: 1, ...request }, { root, ...host });
}

describe.concurrent('a python task', () => {
  test.for([
    ['clean', { rows: 2 }, { rows: 4, names: ['all'] }],
    ['later', { rows: 'é😀' }, 'é😀'],
    ['later', { rows: undefined }, undefined],
    ['model', {}, { day: '2024-10-01' }],
    ['nothing', {}, undefined],
    ['jobs/relative.py:two', {}, 2],
    [' jobs.relative : two ', {}, 2],
    ['my-jobs/spawns.py:run', {}, [2, 4]],
    ['my-jobs/json.py:run', {}, '[1]'],
    ['.jobs/json.py:run', {}, '[1]'],
    ['when', {}, ['2024-10-01T00:00:00+05:30', 'Asia/Kolkata', 1, 'etl/2024-09-30T18:30:00.000Z/py']],
  ])('gives the result of %s', async ([name, inputs, json], { expect }) => {
    const { state, error, output } = await call(name, inputs);
    expect({ state, error, json: output?.json }).toEqual({ state: 'success', json });
  });

  test('is checked by its schema', async ({ expect }) => {
    expect((await call('nothing', {}, { output: z.null() })).output).toEqual({ json: null });
    expect((await call('later', { rows: 'x' }, { output: z.number() })).state).toBe('failed');
  });

  test("has the context's methods", async ({ expect }) => {
    expect((await call('finds')).findings).toEqual({ metrics: { rows: 3 }, warnings: ['few'], unchanged: true });
    expect(await call('skips')).toMatchObject({ state: 'skipped', reason: 'no file' });
    expect(await call('fails')).toMatchObject({
      retryable: false,
      error: { message: 'bad total', details: { by: 3 } },
    });
    const host = { store: memoryStore() };
    expect(await call('resumes', {}, {}, {}, host)).toMatchObject({ state: 'postponed', pause: 1500 });
    const again = { job: 2, instances: [{ attempt: 1, firstJob: 1 }] };
    expect((await call('resumes', {}, {}, again, host)).output).toEqual({ json: { page: 2 } });
  });

  test('ends as it asked, whatever catches that', async ({ expect }) => {
    expect(await call('swallows')).toMatchObject({ state: 'failed', error: { message: 'bad total' } });
    expect(await call('groups')).toMatchObject({ state: 'skipped', reason: 'no file' });
  });

  test('gives the fix for a module that its function cannot import', async ({ expect }) => {
    expect((await call('imports')).error.message).toMatch(/no_such_package.*install it there/);
  });

  test('has an hour in the hour that the clocks repeat', async ({ expect }) => {
    const start = Date.parse('2024-11-03T01:00:00-04:00');
    const run = {
      ...RUN,
      timezone: 'America/New_York',
      logicalDate: start,
      interval: { start, end: start + 3_600_000 },
    };
    expect((await call('lasts', {}, {}, { run })).output).toEqual({ json: 3600 });
  });

  test("has the traceback in its error, with none of the runner's frames", async ({ expect }) => {
    const { error, retryable } = await call('raises');
    expect([error.name, retryable]).toEqual(['ValueError', true]);
    expect(error.message).toMatch(
      /^bad row\nTraceback.*orders\.py", line \d+, in raises.*in inner.*ValueError: bad row$/s,
    );
    expect(error.message).not.toContain('runner.py');
  });

  test.for([
    ['nothing', {}, { interpreter: 'no-such-python' }, /"no-such-python" cannot start.*Install Python/],
    ['jobs/absent.py:f', {}, {}, /There is no file .*absent\.py.*starts at the project's folder/],
    ['absent:f', {}, {}, /No module named 'absent' in .*\.venv.*install it there/],
    ['jobs/needy.py:f', {}, {}, /No module named 'no_such_package' in .*install it there/],
    ['claen', {}, {}, /has no function claen.*clean, later/],
    ['clean', {}, {}, /missing a required.* 'rows'.*names of the task's inputs \(none\)/],
    ['nothing', { rows: 1 }, {}, /unexpected keyword argument 'rows'/],
    ['returns', { code: '{"at": [datetime.date.today()]}' }, {}, /result\.at\[0\] is of type date.*Give None/],
    ['returns', { code: 'float("nan")' }, {}, /is nan, which JSON cannot hold/],
    ['returns', { code: '2**60' }, {}, /too many digits/],
    ['returns', { code: '{1: 2}' }, {}, /key of type int/],
    ['exits', {}, {}, /called sys\.exit\(0\)/],
    ['dies', {}, {}, /gave no result, and exited with status 3/],
  ])('fails with the cause and the fix: %s %j %j', async ([name, inputs, options, message], { expect }) => {
    expect((await call(name, inputs, options)).error.message).toMatch(message);
  });

  test('is given its secrets, which are masked in its log and error', async ({ expect }) => {
    vi.stubEnv('PYTHON_TOKEN', 'Quiet-Harbor-4821');
    const { log, error } = await call('tells', {}, { inputs: { token: secret('PYTHON_TOKEN') } });
    expect(log.trim().split('\n').sort()).toEqual(['INFO:root:logged', 'printed ***']);
    expect(error.message).toMatch(/^\*\*\*\n.*RuntimeError: \*\*\*$/s);
  });

  test('logs as it goes, and a cancel runs its finally blocks', async ({ expect }) => {
    const cancel = new AbortController();
    const { outcomes } = await call('waits', {}, {}, {}, { signal: cancel.signal, log: () => cancel.abort() });
    expect(outcomes).toEqual([]);
    expect(readFileSync(join(root, 'cleaned'), 'utf8')).toBe('up');
  });
});

test.each([
  ['ruff', 'check', '--no-cache'],
  ['ruff', 'format', '--check', '--no-cache'],
  ['mypy', '--cache-dir', scratchFolder(), 'runner.py'],
])('the runner passes %s %s', async (program, ...args) => {
  const { exitCode, all } = await execa(inVenv(program), args, {
    cwd: packagePath('python'),
    reject: false,
    all: true,
  });
  expect(exitCode, all).toBe(0);
});
