// What has no baseline: compiling, starting up and failing over.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execaNode } from 'execa';
import { planOf } from '../../src/define/compile/compile.js';
import { CLI, onStage } from '../stage.js';
import { stopwatch } from './contenders.js';
import { graphDag } from './dags.js';
import type { Figures } from './figures.js';
import { projectOf } from './project.js';
import type { GraphName } from './shapes.js';

export async function compile(figures: Figures): Promise<void> {
  const once = async (name: GraphName) => {
    const spec = graphDag(name);
    return { seconds: await stopwatch(() => planOf(spec)) };
  };
  await once('fan1000');
  await figures.interleave(9, { 'compile 1,000': () => once('fan1000'), 'compile 10,000': () => once('fan10000') });
  figures.ratio('compile 10,000', 'compile 1,000', 12);
  figures.target('compile 10,000, seconds', figures.seconds('compile 10,000'), 0.1);
}

export function command(figures: Figures): Promise<void> {
  return onStage(projectOf(`graphDag('chain3')`), async ({ dir }) => {
    const whole = (verb: string) => async () => ({
      seconds: await stopwatch(() => execaNode(CLI, [verb], { cwd: dir })),
    });
    await whole('run')();
    await figures.interleave(5, { 'tempodag run': whole('run'), 'tempodag check': whole('check') });
    figures.target('tempodag run, seconds', figures.seconds('tempodag run'), 3);
  });
}

const ENDLESS = `import { appendFileSync } from 'node:fs';
import { dag, task } from 'tempodag';
const run = () => new Promise(() => appendFileSync('starts', Date.now() + '\\n'));
export default dag({ id: 'endless', tasks: [task({ id: 'endless', run })] });
`;

export async function failover(figures: Figures): Promise<void> {
  const once = () =>
    onStage({ 'dags/endless.ts': ENDLESS, starts: '' }, async ({ dir, client, start, deploy }) => {
      const startOf = async (index: number): Promise<number> => {
        const time = (await readFile(join(dir, 'starts'), 'utf8')).split('\n')[index];
        return time ? Number(time) : sleep(100).then(() => startOf(index));
      };
      const first = await start('worker');
      await deploy();
      await client.trigger('endless');
      await startOf(0);
      await start('worker');
      const killedAt = Date.now();
      await first.kill();
      return { seconds: ((await startOf(1)) - killedAt) / 1000 };
    });
  await figures.interleave(3, { failover: once });
  figures.target('failover, seconds', figures.seconds('failover'), 15);
}
