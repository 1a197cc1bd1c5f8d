import type { BlockedRun, DeployedDag, DeployReport } from '../../client/types/index.js';
import { colors, count, plain, some } from './text.js';

const RUNS_SHOWN = 20;

function describeBlocked({ runId, tasks, unsure }: BlockedRun): string {
  const causes = tasks.map(({ task, cause, producer }) =>
    cause === 'reshaped' ? `${task} would refuse the output of ${producer}` : `${task} is ${cause}`,
  );
  // Until a worker has refused an output, only the DAG's files know that it must be made again.
  const redone = [...new Set(tasks.flatMap(({ producer }) => (producer ? `--task ${producer}` : [])))];
  const flags = redone.length > 0 ? `, so add ${redone.join(' ')}` : '';
  return `${runId}: ${some(causes, 5)}${flags}${unsure ? ' (no worker could say whether that has run already)' : ''}`;
}

function warningsOf({ dagId, action, blockedRuns = [], resembles }: DeployedDag): string[] {
  const lines = resembles
    ? [
        `It has the tasks of "${resembles}". If it is that DAG under a new id, deploy with --paused, ` +
          `then \`tempodag mark ${dagId} --from DATE --to DATE --as success\`, or those dates run again.`,
      ]
    : [];
  if (blockedRuns.length === 0) return lines;
  const move =
    action === 'pruned' ? 'cancel them' : `move each afterwards with \`tempodag rerun ${dagId} DATE --failed\``;
  return [
    ...lines,
    `${count(blockedRuns.length, 'open run')} could not finish on the new code. Let them end first, or ${move}.`,
    ...blockedRuns.slice(0, RUNS_SHOWN).map((run) => `- ${describeBlocked(run)}`),
  ];
}

export function formatDeploy({ dags, dryRun }: DeployReport): string {
  const lines = dags.flatMap((dag) => {
    const { dagId, action, changes, startsPaused, runsDue } = dag;
    const done = action === 'pruned' ? 'retired, with its record and files kept' : action;
    const verb = dryRun && action !== 'unchanged' ? `would be ${done}` : done;
    const due = runsDue > 0 ? `, ${count(runsDue, 'run')} ${dryRun ? 'would start' : 'due'}` : '';
    return [
      `${colors.bold(dagId)}: ${verb}${startsPaused ? ', paused' : ''}${due}`,
      ...changes.map((change) => `  ${plain(change)}`),
      ...warningsOf(dag).map((line) => `  ${colors.yellow(plain(line))}`),
    ];
  });
  return [...lines, ...(dryRun ? ['This was a dry run, and nothing has changed.'] : [])].join('\n');
}
