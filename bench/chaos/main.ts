// Kills, freezes and cuts off workers, their children and the server under a mixed load, upgrades from the last release
// half way, and checks what ran. Build first.
// Usage: npm run chaos [-- --seed N --runs N --faults N --no-upgrade]
import { randomInt } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { FORMAT } from '../../src/protocol/release.js';
import { releasedBuild } from '../../test/upgrade/builds.js';
import { runChaos } from './chaos.js';
import { summarize } from './summary.js';

const wholeNumber = (least: number, most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

const options = new Command('npm run chaos --')
  .option('--seed <n>', 'decides the faults and how long tasks take', wholeNumber(0, 2 ** 32), randomInt(1_000_000))
  .option('--runs <n>', 'at least this many runs', wholeNumber(1, 9000), 210)
  .option('--faults <n>', 'kills, freezes and cuts', wholeNumber(0, 3000), 56)
  .option('--no-upgrade', "run today's code throughout")
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ seed: number; runs: number; faults: number; upgrade: boolean }>();

const interrupted = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interrupted.abort());

console.error(`Seed ${options.seed}`);
try {
  const outcome = await runChaos({
    ...options,
    upgradeFrom: options.upgrade ? await releasedBuild(FORMAT - 1) : undefined,
    signal: interrupted.signal,
    onUpgrade: () => console.error(`Upgraded from release ${FORMAT - 1}`),
    onFault: ({ action, target, ms }, count) =>
      console.error(`${count}/${options.faults} ${action} ${target}${ms ? ` for ${(ms / 1000).toFixed(1)} s` : ''}`),
  });
  console.log(summarize(options.seed, outcome));
  if (outcome.violations.length > 0) {
    const file = join(await mkdtemp(join(tmpdir(), 'tempodag-chaos-')), 'outcome.json');
    await writeFile(file, JSON.stringify(outcome));
    console.log(`All violations, and the evidence: ${file}`);
    process.exitCode = 1;
  }
} catch (error) {
  if (!interrupted.signal.aborted) throw error;
  process.exitCode = 130;
}
// Something of a run with an upgrade can keep the event loop alive.
process.exit();
