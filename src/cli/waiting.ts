import type { BackfillReport, TempodagClient } from '../client/types/index.js';
import type { RunReport } from '../protocol/report.js';
import type { Globals } from './command.js';
import { EXIT } from './exit.js';
import { endedIn, formatBar } from './format/backfill.js';
import { failureHint, formatRun, formatRuns, runName } from './format/run.js';
import { createLive, showProgress } from './live.js';
import { report, warn } from './output.js';

/** Without a terminal, the bar is printed as a line at most this often. */
const LINE_PAUSE_MS = 2000;

/** A command may name a DAG of another project than its folder's, and it is that project's workers that run it. */
export async function warnIfNoWorker(client: TempodagClient, dags: { project: string }[]): Promise<void> {
  for (const project of new Set(dags.map((dag) => dag.project))) {
    if ((await client.health({ project })).workers > 0) continue;
    const whose = project === client.project ? '' : ` for the project "${project}"`;
    warn(`No worker is polling${whose}, so nothing runs until you start one with \`tempodag worker\`.`);
  }
}

/** Waits for one run, or for a list of them, and reports it in the same shape. */
export async function waitForRuns(client: TempodagClient, flags: Globals, dagId: string, dates: string | string[]) {
  const live = createLive(flags);
  const runs: RunReport[] = [];
  const single = typeof dates === 'string';
  try {
    for (const date of [dates].flat()) {
      const run = await client.wait(dagId, date, { onProgress: single ? showProgress(live).run : undefined });
      if (!single) live.log(`${runName(run)}: ${run.state} (${runs.length + 1}/${dates.length})`);
      runs.push(run);
    }
  } finally {
    live.clear();
  }
  if (runs.some((run) => run.state !== 'success')) process.exitCode = EXIT.failed;
  if (single && runs[0]) report(flags, runs[0], (run) => formatRun(run) + failureHint(run));
  else report(flags, runs, () => (runs.length > 0 ? formatRuns(runs) : ''));
}

export async function waitForBackfill(client: TempodagClient, flags: Globals, { dagId, id }: BackfillReport) {
  const live = createLive(flags);
  let printed = { at: 0, ended: -1 };
  const onProgress = (backfill: BackfillReport) => {
    const now = { at: Date.now(), ended: endedIn(backfill) };
    if (live.animated) return live.show(formatBar(backfill, now.at));
    if (now.ended === printed.ended || now.at - printed.at < LINE_PAUSE_MS) return;
    printed = now;
    live.log(formatBar(backfill, now.at));
  };
  const result = await client.waitForBackfill(dagId, id, { onProgress }).finally(() => live.clear());
  if (result.state !== 'success') process.exitCode = EXIT.failed;
  return result;
}
