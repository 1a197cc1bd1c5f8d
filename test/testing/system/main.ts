// npm run simulate -- --seeds N [--from S] [--trace] [--corrections]
import { parseArgs } from 'node:util';
import { play } from './play.js';
import { traceOf } from './trace.js';
import { playCorrections } from '../corrections/world.js';

/** Later ones get one line each. */
const FAILURES_IN_FULL = 3;

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '1000' },
    from: { type: 'string', default: '1' },
    trace: { type: 'boolean' },
    corrections: { type: 'boolean' },
  },
});
const [seeds, from] = [values.seeds, values.from].map((text) => Number(text.replaceAll(/[,_]/g, '')));
if (!Number.isInteger(seeds) || !Number.isInteger(from) || seeds < 1) {
  console.error('Give whole numbers, as in: npm run simulate -- --seeds 1000 --from 1');
  process.exit(2);
}

let [failures, events] = [0, 0];
for (let seed = from; seed < from + seeds; seed++) {
  const { world, failure } = await (values.corrections ? playCorrections : play)(seed);
  events += world.log.length;
  if (values.trace) console.log(traceOf(world.log).join('\n'));
  if (failure) console.log(++failures > FAILURES_IN_FULL || values.trace ? failure.split('\n')[0] : `${failure}\n`);
}
const { user, system } = process.cpuUsage();
const each = ((user + system) / 1000 / seeds).toFixed(1);
console.log(
  `${failures} of ${seeds} seeds failed. They had ${events} events, and took ${each} ms of processor time each.`,
);
process.exitCode = failures > 0 ? 1 : 0;
