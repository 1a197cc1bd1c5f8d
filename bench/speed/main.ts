// Times tempodag beside hand-written Temporal, and prints each target. Build first, and leave the machine idle.
// Usage: npm run bench [-- [PART]... [--rounds N]]
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { build } from './build.js';
import { Figures } from './figures.js';
import { command, compile, failover, idle } from './overheads.js';
import { pools } from './pools.js';
import { manifest, python } from './programs.js';
import { backfill, small, sync, wide } from './throughput.js';
import { waits } from './waits.js';

const PARTS = { small, wide, backfill, pools, waits, sync, build, compile, command, idle, failover, manifest, python };

const { values, positionals } = parseArgs({ allowPositionals: true, options: { rounds: { type: 'string' } } });
const mostRounds = Number(values.rounds ?? Infinity);
if (!(mostRounds >= 1) || positionals.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(`Usage: npm run bench -- [${Object.keys(PARTS).join('|')}]... [--rounds N]`);
  process.exit(2);
}

const figures = new Figures(mostRounds);
for (const [name, part] of Object.entries(PARTS)) {
  if (positionals.length === 0 || positionals.includes(name)) await part(figures);
}
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);
figures.print();
