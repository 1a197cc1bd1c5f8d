// Prints the time from opening each view in a fresh browser until its data is on the page. Build first.
// Usage: npm run bench:ui [-- --scale 0.1 --loads 5]
import { parseArgs } from 'node:util';
import { freePort } from '../src/server/ports.js';
import { openContext } from '../src/temporal/connect.js';
import { launchChromium } from '../test/web/chromium.js';
import { onStage, type Stage } from './stage.js';
import { dagFile } from './ui-dags.js';
import { seedingSteps } from './ui-seed.js';
import { timeToUsable, viewsOf } from './ui-views.js';

const { values } = parseArgs({
  options: { scale: { type: 'string', default: '1' }, loads: { type: 'string', default: '3' } },
});
const scaled = (size: number) => Math.ceil(size * Number(values.scale));
const sizes = { dags: scaled(1000), runs: scaled(3000), items: scaled(10_000), logLines: scaled(100_000) };

async function seed({ client, clientOptions, start, deploy, atEnd }: Stage): Promise<void> {
  const ctx = await openContext(clientOptions);
  atEnd(() => ctx.close());
  const steps = {
    'the deploy': () => deploy().then(() => start('worker')),
    ...seedingSteps(client, ctx.temporal, sizes),
  };
  for (const [name, step] of Object.entries(steps)) {
    const began = performance.now();
    await step();
    console.error(`Seeded ${name} in ${Math.round((performance.now() - began) / 1000)} s`);
  }
}

async function measure({ start, atEnd }: Stage): Promise<void> {
  const port = await freePort();
  await start('ui', '--port', String(port));
  const browser = await launchChromium();
  atEnd(() => browser.close());
  const load = (path: string, selector: string) => timeToUsable(browser, `http://127.0.0.1:${port}${path}`, selector);
  // A browser's first page also pays for its start.
  await load('/no-such-page', '.empty');

  for (const [name, path, selector] of viewsOf(sizes)) {
    const times: number[] = [];
    while (times.length < Number(values.loads)) times.push(await load(path, selector));
    const median = times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)]!;
    console.log(`${name.padEnd(36)} median ${String(median).padStart(5)} ms   each ${times.join(', ')}`);
  }
}

// Views only read, so unsynced commits shorten the seeding and nothing that is timed.
await onStage({ 'dags/all.js': dagFile(sizes) }, (stage) => seed(stage).then(() => measure(stage)), { synced: false });
