import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Vitest starts with the largest files, which would leave these short ones to wait alone at the end. */
const SLOW =
  /\/(upgrade|load.long|install.long|durability|browser|short|examples|dev|lifecycle|leases|scheduling|poison|needing-worker)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    globalSetup: 'test/support/programs.ts',
    setupFiles: 'test/support/setup.ts',
    include: ['test/**/*.test.ts'],
    tags: [{ name: 'long' }],
    // Tests on a real server mostly wait, so more files than cores can run at once.
    maxWorkers: 4,
    // Many tests start a worker of their own, and more of those at once starve one another past Temporal's timeouts.
    maxConcurrency: 2,
    sequence: { sequencer: SlowFirst },
    // These only catch a hang. On two slow cores that others share, a test can take five times what it takes alone.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    // Listing runs costs tens of milliseconds, so quicker polls would starve the work that they wait for.
    expect: { poll: { timeout: 150_000, interval: 500 } },
    // Extra authorities triple the start-up of each Node process, and only an install from the registry needs them.
    env: { NODE_EXTRA_CA_CERTS: '', REGISTRY_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? '' },
  },
});
