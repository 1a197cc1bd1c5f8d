import { afterAll } from 'vitest';

const steps: (() => unknown)[] = [];

/** Runs `step` after the file's last test, newest first. Everything that these helpers start is registered here. */
export function cleanUpLater(step: () => unknown) {
  steps.push(step);
}

afterAll(async () => {
  const errors = [];
  for (const step of steps.splice(0).reverse()) {
    try {
      await step();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw new AggregateError(errors, 'Clean-up failed');
});
