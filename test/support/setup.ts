// Vitest ties the imported `expect.poll` to whichever test began last, and it throws once that one has ended. In a
// concurrent test it would so fail only now and then. This makes it fail every time.
import { expect, TestRunner } from 'vitest';

const { poll } = expect;

expect.poll = (...args) => {
  if (TestRunner.getCurrentTest()?.concurrent) throw new Error('Take `expect` from the context of a concurrent test.');
  return poll(...args);
};
