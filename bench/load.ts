// Times `tempodag check` of 200 DAG files with a warm cache, against release 1's. Run it with `npm run bench:load`.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../src/base/package-path.js';
import { releasedBuild } from '../test/upgrade/builds.js';

const FILES = 200;
const ROUNDS = 7;
const TARGET = 1.5;

const HELPER = `import { z } from 'zod';
export const Totals = z.object({ rows: z.number() });
export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
`;

const dagFile = (n: number) => `import { dag, each, task } from 'tempodag';
import { sum, Totals } from '../lib/helper.js';

interface Row { id: number }
const extract = task({ id: 'extract', run: (): Row[] => [{ id: ${n} }] });
const clean = task({ id: 'clean', inputs: { row: each(extract) }, run: ({ inputs }) => inputs.row.id });
const load = task({ id: 'load', inputs: { clean }, output: Totals, run: ({ inputs }) => ({ rows: sum(inputs.clean) }) });
export default dag({ id: 'dag_${n}', schedule: '@daily', start: '2024-01-01', tasks: [load] });
`;

const project = mkdtempSync(join(tmpdir(), 'tempodag-bench-'));
for (const folder of ['dags', 'lib', 'node_modules', 'tmp']) mkdirSync(join(project, folder));
symlinkSync(packagePath('node_modules/zod'), join(project, 'node_modules/zod'));
writeFileSync(join(project, 'package.json'), '{ "name": "bench", "type": "module" }');
writeFileSync(join(project, 'tsconfig.json'), '{ "compilerOptions": { "target": "ES2023", "module": "preserve" } }');
writeFileSync(join(project, 'lib/helper.ts'), HELPER);
for (let n = 0; n < FILES; n++) writeFileSync(join(project, `dags/dag-${n}.ts`), dagFile(n));

/** In seconds. The shell's `times` counts the processes that the command starts too. */
function check(build: string): { wall: number; processor: number } {
  const start = performance.now();
  const command = ['-c', '"$@" && times', 'sh', process.execPath, join(build, 'dist/src/cli/main.js'), 'check'];
  const env = {
    ...process.env,
    XDG_CACHE_HOME: join(project, 'cache'),
    TMPDIR: join(project, 'tmp'),
    NODE_EXTRA_CA_CERTS: '',
  };
  const output = execFileSync('sh', command, { cwd: project, env, encoding: 'utf8' });
  const wall = (performance.now() - start) / 1000;
  if (!output.includes(`dag_${FILES - 1}`)) throw new Error(`The DAGs did not load:\n${output}`);
  const times = [...output.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2);
  return {
    wall,
    processor: times.reduce((total, [, minutes, seconds]) => total + 60 * Number(minutes) + Number(seconds), 0),
  };
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

try {
  const builds = [await releasedBuild(1), packagePath()];
  const cold = builds.map(check);
  const rounds = Array.from({ length: ROUNDS }, () => builds.map(check));
  const warm = builds.map((_, at) => ({
    wall: median(rounds.map((round) => round[at]!.wall)),
    processor: median(rounds.map((round) => round[at]!.processor)),
  }));
  for (const [at, name] of ['release 1', 'this build'].entries()) {
    const show = ({ wall, processor }: (typeof warm)[0]) =>
      `${wall.toFixed(2)} s (processor ${processor.toFixed(2)} s)`;
    console.log(`${name}: cold ${show(cold[at]!)}, warm ${show(warm[at]!)}`);
  }
  const ratio = warm[1]!.wall / warm[0]!.wall;
  console.log(`With a warm cache it takes ${ratio.toFixed(2)} times as long. The target is at most ${TARGET}.`);
  if (ratio > TARGET) process.exitCode = 1;
} finally {
  rmSync(project, { recursive: true, force: true });
}
