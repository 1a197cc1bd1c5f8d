import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkKey, describeKey, toName, workflowFolder } from '../../src/store/keys.js';

const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.string({ unit: fc.constantFrom(...'./\\aA!%~2f') }));

test('any text makes one safe name, which no other text makes in any letter case', () => {
  const property = fc.property(text, text, (one, other) => {
    expect(checkKey(toName(one))).not.toContain('/');
    expect(toName(one).toLowerCase() === toName(other).toLowerCase()).toBe(one === other);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each(['Sales.EU/2024-10-01T00:00:00.000Z', 'etl/keeper', '@acme/data/:pool/Lager ü', '../..', 'plain'])(
  'a key tells that it belongs to the workflow %s',
  (workflowId) => {
    expect(describeKey(`${workflowFolder(workflowId, 'payloads')}/x`)).toEqual({ workflowId, kind: 'payloads' });
  },
);

test.each(['', 'x'.repeat(500)])('a key claims no workflow when it cannot spell the id (%#)', (workflowId) => {
  expect(describeKey(`${workflowFolder(workflowId, 'payloads')}/x`).workflowId).toBeUndefined();
});
