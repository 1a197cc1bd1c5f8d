import { inspect } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { Mask, MaskedStream } from '../../src/task-runtime/mask.js';
import { encodings, randomSecrets } from './encodings.js';

const TOKEN = 'hunter2 "p@ss/wörd"&\\';

/** How often a place in a text has been read. */
const work = vi.hoisted(() => ({ reads: 0 }));
vi.mock('../../src/task-runtime/escapes.js', async (original) => {
  const { readingsAt } = await original<typeof import('../../src/task-runtime/escapes.js')>();
  return { readingsAt: (text, at, whole) => (work.reads++, readingsAt(text, at, whole)) };
});

/** What a stream emits for `text` in pieces of `size`, before it is flushed and in all. */
function streamed(mask: Mask, text: string, size: number) {
  let all = '';
  const stream = new MaskedStream(
    () => mask,
    (masked) => (all += masked),
  );
  for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
  const early = all;
  stream.flush();
  return { early, all };
}

describe('a mask', () => {
  test('hides each line of a key, and the password of a URL', () => {
    const mask = new Mask(['{\n"key": "MIIEvQIBADANBg"\n}', 'postgres://app:s3cr3t@db/orders']);
    expect(mask.apply('{ 12:00 "key": "MIIEvQIBADANBg"\r\n} login s3cr3t')).toBe('{ 12:00 ***\r\n} login ***');
  });

  test('hides a password as a driver decodes it from a URL or from JSON', () => {
    const mask = new Mask([
      'postgres://app:p%40ss@db/orders',
      '{"user":"app","db":{"password":"hunter2"},"apiKey":"k-1"}',
    ]);
    expect(mask.apply('app p@ss hunter2 k-1')).toBe('app *** *** ***');
  });

  test.each(['me:', 'api:', 'user:'])('hides a secret in the base64 of %s and that secret', (login) => {
    const masked = new Mask([TOKEN]).apply(Buffer.from(`${login}${TOKEN}:`).toString('base64'));
    expect(masked).toMatch(/^.{4,7}\*\*\*.{0,5}$/);
  });

  test('gives the same text however a stream is cut', () => {
    const letters = (minLength, maxLength) =>
      fc.string({ unit: fc.constantFrom('a', 'b', '\n'), minLength, maxLength });
    const property = fc.property(
      fc.array(letters(1, 5), { maxLength: 3 }),
      fc.array(letters(0, 4)),
      (secrets, pieces) => {
        const mask = new Mask(secrets);
        let text = '';
        const stream = new MaskedStream(
          () => mask,
          (masked) => (text += masked),
        );
        for (const piece of pieces) stream.write(piece);
        stream.flush();
        expect(text).toBe(mask.apply(pieces.join('')));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  test('holds back only what could begin a secret', () => {
    const emit = vi.fn();
    new MaskedStream(() => new Mask(['hunter2']), emit).write('hunt over, but hun');
    expect(emit.mock.calls).toEqual([['hunt over, but ']]);
  });

  test('gives the same text when a stream is cut inside escapes', () => {
    for (const { value, text } of encodings(randomSecrets(10))) {
      const mask = new Mask([value]);
      const line = `a ${text} b ${text}`;
      for (const size of [1, 7]) expect(streamed(mask, line, size).all).toBe(mask.apply(line));
    }
  });

  test.each([TOKEN, TOKEN.repeat(5)])('hides a Buffer as Node shows it', (secret) => {
    expect(new Mask([secret]).apply(inspect(Buffer.from(secret)))).toMatch(
      /^<Buffer \*\*\*( \.\.\. \d+ more bytes)?>$/,
    );
  });

  test('shows no part of secrets that overlap', () => {
    expect(new Mask(['open-sesame', 'sesame-seed']).apply('<open-sesame-seed>')).toBe('<***>');
  });

  test('searches what it holds back for a secret that is read meanwhile', () => {
    let [mask, text] = [new Mask(['hunter2']), ''];
    const stream = new MaskedStream(
      () => mask,
      (masked) => (text += masked),
    );
    stream.write('hunter2, hun');
    mask = new Mask(['hunter2', 'hungry']);
    stream.write('gry.');
    expect(text).toBe('***, ***.');
  });
});

describe('the work of masking', () => {
  const long = randomSecrets(20).join('');
  const mask = new Mask(['Odd*Phrase^77', 'aaaaaaab', '\\\\\\\\x', long]);

  test('passes over most of an ordinary log of 16 MB', () => {
    const half = '2024-10-01 12:00:01 INFO loaded 81234 rows into "orders"\n'.repeat(150_000);
    work.reads = 0;
    expect(streamed(mask, `${half}Odd%2APhrase%5E77${half}`, 65_536).all === `${half}***${half}`).toBe(true);
    expect(work.reads).toBeLessThan(half.length / 5);
  });

  test.each([
    ['backslashes', '\\'],
    ['escapes of escapes', '%25'],
    ['an escape that never ends', '%2'],
    ['quotes', '"'],
    ["a secret's first letter", 'a'],
    ['all but the end of a long secret', long.slice(0, -40)],
  ])('reads each place once in %s, and holds little back', (_, unit) => {
    const text = `Odd*${unit.repeat(20_000 / unit.length)}`;
    for (const size of [1, 1000]) {
      work.reads = 0;
      const { early, all } = streamed(mask, text, size);
      // Each piece may also end on a place that cannot be read yet.
      expect(work.reads).toBeLessThanOrEqual(text.length + text.length / size + 1);
      expect(all.length - early.length).toBeLessThan(2 * long.length);
    }
  });
});
