// Builds of other releases, each as the folder of its package. The chaos run uses them too, outside the test runner.
import { execa } from 'execa';
import { frozenReleases, unpackCommit } from '../../scripts/releases.js';
import { cachedFolder } from '../support/cache.js';

/** A release as it was made: from its commit, with the packages of its lock file. */
export function releasedBuild(release: number) {
  const commit = frozenReleases().get(release);
  return cachedFolder(commit, async (cwd) => {
    unpackCommit(commit, cwd);
    const run = execa({ cwd, env: { NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS } });
    await run`npm ci --ignore-scripts --no-audit --no-fund --prefer-offline`;
    await run`npx tsc --noCheck`;
    await run`npm run build:workflows`;
  });
}
