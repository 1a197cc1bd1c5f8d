import { expect, test } from 'vitest';
import { translateFailure } from '../../src/temporal/failures.js';

test("a Schedule that the server's own worker has not answered for counts as an unreachable server", () => {
  const details = 'no poller seen for task queue recently, worker may be down';
  const cause = Object.assign(new Error(details), { code: 9, details, metadata: {} });
  const server = { address: 'localhost:7233', namespace: 'default' };
  expect(translateFailure(new Error('Failed to describe schedule', { cause }), server)).toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('starting or overloaded'),
  });
});
