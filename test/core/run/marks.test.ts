import { describe, expect, test } from 'vitest';
import { migrateRecord } from '../../../src/core/run/migrate.js';
import { previewMark, previewRerun } from '../../../src/core/run/record.js';
import { approval, each, when } from '../../../src/index.js';
import { decision, drive, fails, mark, ok, plan, selection, step, valueOf } from './driver.js';

const giving = (task, json, more = {}) => ({ ...mark([task], 'success'), output: { json }, ...more });
const only = { descendants: false };
const source = step('source');
const map = step('map', { inputs: { x: each([1, 2]) } });

describe('a mark with no output', () => {
  const lacking = async (tasks, names, does = { source: fails(), 'map[1]': fails() }) => {
    const { record } = (await drive(tasks)).finish(does);
    return previewMark(record.plan, record, names).lacking.map(({ name, consumer }) => `${name} > ${consumer}`);
  };

  test.each([
    ['an input', { inputs: { source } }, true],
    ['one of a list of inputs', { inputs: { all: [source] } }, true],
    ['a list, under any rule', { inputs: { x: each(source) }, rule: 'all_done' }, true],
    ['a list in after', { after: [each(source)] }, true],
    ['a branch, under any rule', { after: [when(source, 'go')], rule: 'none_failed' }, true],
    ['a parent', { after: [source] }, false],
    ['an input that may be missing', { inputs: { source }, rule: 'none_failed' }, false],
    ['an input of a teardown', { inputs: { source }, teardown: true }, false],
  ])('of a task that is %s', async (_, options, needed) => {
    expect(await lacking([step('use', options)], ['source'])).toEqual(needed ? ['source > use'] : []);
    const first = (await drive([step('use', options)])).finish({ source: fails() });
    // The client refuses it, but a request from an earlier release, or one that a deploy overtakes, still arrives.
    const second = first.nextPass(mark(['source'], 'success')).finish();
    expect(second.report().state).toBe(needed ? 'failed' : 'success');
    if (needed) expect(second.started).toEqual([]);
  });

  test.each([
    ['gathered', { inputs: { map } }, true],
    ['chained', { inputs: { x: each(map) } }, true],
    ['gathered by a chain', { inputs: { map }, after: [each(map)] }, true],
    ['chained in after', { after: [each(map)] }, false],
  ])('of an item that is %s', async (_, options, needed) => {
    for (const name of ['map', 'map[1]'])
      expect(await lacking([step('use', options)], [name])).toEqual(needed ? ['map[1] > use'] : []);
    const first = (await drive([step('use', options)])).finish({ 'map[1]': fails(), map: ok(1) });
    expect(first.nextPass(mark(['map'], 'success')).finish().states.use).toBe(needed ? 'failed' : 'success');
  });

  test('lacks nothing if it is an approval, or its consumer is marked with it', async () => {
    const gate = approval({ id: 'gate' });
    expect(await lacking([step('use', { inputs: { gate } })], ['gate'])).toEqual([]);
    expect(await lacking([step('use', { inputs: { source } })], ['source', 'use'])).toEqual([]);
  });

  test('lacks nothing if the task kept one', async () => {
    const first = (await drive([step('use', { inputs: { source } })])).finish({ source: ok(3), use: fails() });
    const second = first.nextPass(mark(['source'], 'failed'));
    expect(previewMark(second.record.plan, second.record, ['source']).lacking).toEqual([]);
    const third = second.nextPass(mark(['source'], 'success')).again(['use']);
    expect(third.work('use').request.inputs).toEqual({ source: { json: 3 } });
  });

  test('lacks one in a run that has yet to begin', async () => {
    const { lacking } = previewMark(await plan([step('use', { inputs: { map } })]), undefined, ['map']);
    expect(lacking).toMatchObject([{ name: 'map', consumer: 'use' }]);
  });

  test('fails its consumer with the fix, which then lets that run', async () => {
    const first = (await drive([step('use', { inputs: { source } })])).finish({ source: fails() });
    const second = first.nextPass(mark(['source'], 'success'));
    expect(second.report().tasks.use.error).toContain('"source" was marked as a success with no output');
    expect(second.nextPass(giving('source', 2)).work('use').request.inputs).toEqual({ source: { json: 2 } });
  });
});

describe('a mark with an output', () => {
  test('gives a list its items, and chooses a branch', async () => {
    const branches = ['a', 'b'].map((id) => step(id, { after: [when(source, id)] }));
    const first = (await drive([step('use', { inputs: { x: each(source) } }), ...branches])).finish({
      source: fails(),
    });
    const { started } = first.nextPass(giving('source', ['b', 'c'])).finish();
    expect(started.toSorted()).toEqual(['b', 'use[0]', 'use[1]']);
  });

  test.each([
    ['map[1]', 7, [1, 7]],
    ['map', [6, 7], [6, 7]],
  ])('of %s reaches what gathers the map', async (name, output, gathered) => {
    const first = (await drive([step('use', { inputs: { map } })])).finish({ map: ok(1), 'map[1]': fails() });
    expect(await valueOf(first.nextPass(giving(name, output)).work('use').request.inputs.map)).toEqual(gathered);
  });

  test('replaces that of a success, and no item of the old list is redone alone', async () => {
    const first = (await drive([step('use', { inputs: { x: each(source) } })])).finish({ source: ok([1, 2]) });
    const second = first.nextPass(giving('source', [3, 4, 5]));
    expect([second.started, second.report().tasks.source]).toMatchObject([[], { output: [3, 4, 5], decision }]);
    expect(second.again(['use[0]']).running).toEqual(['use[0]', 'use[1]', 'use[2]']);
  });

  test('that only fills gaps leaves an output alone', async () => {
    const first = (await drive([map])).finish({ map: ok(1), 'map[1]': fails() });
    expect(first.nextPass(giving('map', [6, 7], { fills: true })).report().tasks.map.output).toEqual([1, 7]);
  });
});

describe('an approval below a task that has changed', () => {
  const draft = step('draft');
  const gate = approval({ id: 'gate', after: [step('render', { after: [draft] })] });
  const post = step('post', { inputs: { draft }, after: [step('stage', { after: [gate] })] });
  const decide = (driver, action = 'approved') =>
    driver.apply({ type: 'decided', task: 'gate', decision: { ...decision, action } });
  const asked = async (tasks = [post]) => (await drive(tasks)).finish({ draft: ok('old') });
  const posted = async (tasks) => decide(await asked(tasks)).finish();

  test.each([
    ['a rerun', (first) => first.again(['draft'], only).finish({ draft: ok('new') })],
    ['a mark', (first) => first.nextPass(giving('draft', 'new'))],
  ])('by %s is asked again, once, before anything below it runs', async (_, change) => {
    const second = change(await posted());
    expect(second.report().state).toBe('success');
    expect(previewRerun(second.record.plan, second.record, selection(['post']))).toEqual(['gate', 'post']);
    const third = second.again(['post']).finish().renew();
    expect([third.started, third.states.gate]).toEqual([[], 'waiting']);
    expect(third.ask('why', 'post').why.message).toContain('waiting for "gate"');
    expect(decide(third).finish().started).toEqual(['post']);
    expect(third.again(['post']).finish().started).toEqual(['post']);
  });

  test('holds back what is below it if it is then rejected', async () => {
    const second = (await posted()).again(['draft'], only).finish();
    const third = decide(second.again(['post']), 'rejected').finish();
    expect([third.started, third.states.post]).toEqual([[], 'upstream_failed']);
    expect(third.again(['post']).finish().started).toEqual([]);
  });

  test('is asked again if that was in format 1', async () => {
    const redone = ({ record }) => {
      const old = { ...record, format: 1, tasks: record.tasks.map((task) => ({ ...task, lapsed: undefined })) };
      return previewRerun(record.plan, migrateRecord(old), selection(['post']));
    };
    const first = await posted();
    const second = Object.assign(first.again(['draft'], only), { now: first.now + 1 }).finish();
    expect([redone(first), redone(second)]).toEqual([['post'], ['gate', 'post']]);
  });

  test('holds back items', async () => {
    const send = step('send', { inputs: { x: each([1, 2]) }, after: [step('stage', { after: [gate] })] });
    const third = (await posted([send])).again(['draft'], only).finish().again(['send[1]']).finish();
    expect([...third.started]).toEqual([]);
    expect(decide(third).finish().started).toEqual(['send[1]']);
  });

  test('holds back a retry in a run that is going', async () => {
    const driver = decide(await asked([step('post', { inputs: { draft }, after: [gate], retries: 1 })]));
    driver.rerun(['draft'], only).end('post', fails()).finish();
    expect([driver.states.gate, driver.states.post]).toEqual(['waiting', 'pending']);
  });

  test('cannot be given until that task has ended', async () => {
    const driver = decide((await asked()).rerun(['draft'], only));
    expect(driver.states.gate).toBe('pending');
    expect(driver.end('draft').states.gate).toBe('waiting');
  });

  test('is asked again for a task that a deploy has put above it', async () => {
    const grown = await plan([step('post', { after: [approval({ id: 'gate', after: [step('added')] })] })]);
    const first = await posted([step('post', { after: [approval({ id: 'gate' })] })]);
    expect(first.again(['post'], {}, grown).finish().started).toEqual(['added']);
  });

  test('stands if the output is the same, or once it is marked, and is not asked for a teardown', async () => {
    const first = await posted([step('tidy', { after: [post], teardown: true })]);
    expect(first.nextPass(giving('draft', 'old')).again(['post']).running).toEqual(['post']);
    const changed = first.again(['draft'], only).finish();
    expect(changed.nextPass(mark(['gate'], 'success')).again(['post']).running).toEqual(['post']);
    expect(changed.again(['tidy']).running).toEqual(['tidy']);
  });
});

describe('a mark in a run that has ended', () => {
  const alerting = { onFailure: () => {}, onSuccess: () => {} };
  const tasks = [
    step('a'),
    step('b', { after: ['a'] }),
    step('c', { after: ['b'] }),
    step('tidy', { after: ['c'], teardown: true }),
  ];
  const cancelled = async () =>
    (await drive(tasks, alerting)).apply({ type: 'cancelled' }).stop('a', 'aborted').finish();
  const failed = async () => (await drive(tasks, alerting)).finish({ a: fails() });
  const events = ({ alerts }) => alerts.map(({ event }) => event);

  test.each([
    ['cancelled', cancelled],
    ['failed', failed],
  ])('has the teardown of a %s run follow what it lets run', async (_, ended) => {
    const second = (await ended()).nextPass(mark(['a'], 'success')).finish();
    expect(second.started).toEqual(['b', 'c', 'tidy', 'onSuccess']);
  });

  test('has the teardown wait for what it lets run, past a task that has ended', async () => {
    const first = await drive(tasks.with(2, step('c', { after: ['b'], rule: 'all_done' })));
    const second = first.finish({ a: fails() }).nextPass(mark(['a'], 'success'));
    expect(second.running).toEqual(['b']);
    expect(second.finish().started).toEqual(['b', 'tidy']);
  });

  test('that lets nothing run repeats no teardown, and leaves a cancelled run cancelled', async () => {
    const second = (await cancelled()).nextPass(mark(['c'], 'success')).finish();
    expect([second.report().state, second.started]).toEqual(['cancelled', []]);
    expect((await failed()).nextPass(mark(['a'], 'failed')).finish().started).toEqual([]);
  });

  test('sends no alert, whichever way it turns the run', async () => {
    const turned = (await drive(tasks, alerting))
      .finish()
      .nextPass(mark(['b'], 'failed'))
      .finish();
    const back = turned.nextPass(mark(['b'], 'success')).finish();
    expect([turned.report().state, back.report().state]).toEqual(['failed', 'success']);
    expect([events(turned), events(back)]).toEqual([[], []]);
  });

  test('or in one that is going, alerts only for a task that really fails', async () => {
    expect(events((await drive(tasks, alerting)).order(mark(['b'], 'failed')).finish())).toEqual([]);
    for (const first of [await failed(), await cancelled()])
      expect(events(first.nextPass(mark(['a'], 'success')).finish({ b: fails() }))).toEqual(['failure']);
  });
});
