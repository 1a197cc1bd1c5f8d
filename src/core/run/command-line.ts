import { shellWord } from '../../base/shell-word.js';
import { formatDate } from '../../timetable/date.js';
import type { LiveRun } from './live-run.js';

/** A command about this run, ready to be pasted. */
export function command(run: LiveRun, verb: string, ...rest: string[]): string {
  const { dagId, logicalDate, timezone } = run.pass.run;
  const date = formatDate(logicalDate, timezone, run.pass.plan.schedule);
  return `\`tempodag ${[verb, dagId, date, ...rest].map(shellWord).join(' ')}\``;
}
