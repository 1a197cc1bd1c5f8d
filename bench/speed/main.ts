// Times tempodag beside hand-written Temporal, and prints each target. Build first, and leave the machine idle.
// Usage: npm run bench [-- [PART]... [--rounds N] [--dags N]]. `--dags` sizes `midnight` and `idle`.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { build } from './build.js';
import { Figures } from './figures.js';
import { command, compile, failover } from './overheads.js';
import { idle } from './idle.js';
import { midnight } from './midnight.js';
import { pools } from './pools.js';
import { manifest, python } from './programs.js';
import { backfill, small, sync, wide } from './throughput.js';
import { waits } from './waits.js';

const PARTS: Record<string, (figures: Figures, dags?: number) => Promise<void>> = {
  small,
  wide,
  backfill,
  midnight,
  pools,
  waits,
  sync,
  build,
  compile,
  command,
  idle,
  failover,
  manifest,
  python,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string' }, dags: { type: 'string' } },
});
const mostRounds = Number(values.rounds ?? Infinity);
const dags = values.dags === undefined ? undefined : Number(values.dags);
const isSize = dags === undefined || (dags > 0 && dags % 10 === 0);
if (!(mostRounds >= 1) || !isSize || positionals.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(`Usage: npm run bench -- [${Object.keys(PARTS).join('|')}]... [--rounds N] [--dags MULTIPLE_OF_10]`);
  process.exit(2);
}

const figures = new Figures(mostRounds);
for (const [name, part] of Object.entries(PARTS)) {
  if (positionals.length === 0 || positionals.includes(name)) await part(figures, dags);
}
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);
figures.print();
