import { describe, expect, test } from 'vitest';
import type { AttemptReport } from '../../src/protocol/report.js';
import { foldTasks } from '../../src/web/ui/graph/fold.js';
import { arrange } from '../../src/web/ui/graph/layout.js';
import { spansOf } from '../../src/web/ui/run/spans.js';

const iso = (time?: number) => (time === undefined ? undefined : new Date(time).toISOString());

describe('the timeline', () => {
  /** Each attempt is when it was queued, started and ended. */
  function spans(attempts: number[][], options = {}) {
    const history = attempts.map(([queued, started, ended], index): AttemptReport => {
      return {
        attempt: index + 1,
        rerun: 0,
        state: 'failed',
        queuedAt: iso(queued)!,
        startedAt: iso(started),
        endedAt: iso(ended),
      };
    });
    return spansOf(
      { state: 'failed', attempts: history.length, history },
      { since: 0, now: 100, waits: false, ...options },
    );
  }

  test.each([
    [
      'a retry delay is waiting',
      [
        [0, 2, 5],
        [20, 21, 30],
      ],
      {},
      'waiting 0-2, running 2-5, waiting 5-21, running 21-30',
    ],
    ['what has not started waits until now', [[10]], {}, 'waiting 10-100'],
    ['what has not ended runs until now', [[10, 10]], {}, 'running 10-100'],
    ['an approval only waits', [[0, 0, 50]], { waits: true }, 'waiting 0-50'],
    [
      'an earlier pass is left out',
      [
        [0, 2, 5],
        [60, 61, 70],
      ],
      { since: 60 },
      'waiting 60-61, running 61-70',
    ],
  ])('%s', (_, attempts, options, expected) => {
    expect(
      spans(attempts, options)
        .map(({ phase, from, to }) => `${phase} ${from}-${to}`)
        .join(', '),
    ).toBe(expected);
  });

  test('an attempt ran until it lost its worker, and waited only for the next', () => {
    const interruptions = [{ cause: 'lost' as const, startedAt: iso(2), endedAt: iso(30) }];
    const attempt = {
      attempt: 1,
      rerun: 0,
      state: 'success' as const,
      queuedAt: iso(0),
      startedAt: iso(40),
      endedAt: iso(50),
      interruptions,
    };
    const drawn = spansOf({ state: 'success', attempts: 1, history: [attempt] }, { since: 0, now: 100, waits: false });
    expect(drawn.map(({ phase, from, to, interrupted }) => [phase, from, to, interrupted])).toEqual([
      ['waiting', 0, 2, undefined],
      ['running', 2, 30, 'lost'],
      ['waiting', 30, 40, undefined],
      ['running', 40, 50, undefined],
    ]);
  });
});

describe('the graph', () => {
  test('a folded group takes over its tasks’ edges, once each', () => {
    const tasks = [
      { id: 'load', parents: [] },
      { id: 'load.eu.a', parents: ['load'] },
      { id: 'load.eu.b', parents: ['load', 'load.eu.a'] },
      { id: 'load.us', parents: ['load.eu.b'] },
    ];
    const { parts, links } = foldTasks(tasks, (group) => group === 'load.eu');
    expect(parts.map(({ id, inside }) => [id, inside])).toEqual([
      ['task:load', undefined],
      ['group:load', undefined],
      ['folded:load.eu', 'group:load'],
      ['task:load.us', 'group:load'],
    ]);
    expect(links).toEqual([
      { source: 'task:load', target: 'folded:load.eu' },
      { source: 'folded:load.eu', target: 'task:load.us' },
    ]);
  });

  test.each([10, 20_000])('%i tasks each get a place of their own, to the right of their parent', (count) => {
    const shapes = Array.from({ length: count }, (_, index) => ({ id: `t${index}`, size: { width: 100, height: 40 } }));
    const links = shapes.slice(1).map(({ id }, index) => ({ source: `t${Math.floor(index / 3)}`, target: id }));
    const { boxes } = arrange(shapes.toReversed(), links);
    expect(new Set(Array.from(boxes.values(), ({ x, y }) => `${x},${y}`)).size).toBe(count);
    expect(links.filter(({ source, target }) => boxes.get(source)!.x + 100 >= boxes.get(target)!.x)).toEqual([]);
  });
});
