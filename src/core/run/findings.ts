// What tasks say beside their results: metrics, warnings, and that their data is unchanged.
import { LIMITS } from '../../base/limits.js';
import type { InstanceReport } from '../../protocol/report.js';
import type { Findings } from '../../protocol/work.js';
import { instanceAt, type LiveRun } from './live-run.js';
import type { Node } from './node.js';
import { type Instance, type TaskRecord, WHOLE } from './state.js';

/** Every item of a large map can warn. After the first few, each keeps only the start of its first warning. */
const WHOLE_WARNINGS = 100;
const SHORT_WARNING = 80;

/** An outcome's findings replace those of the attempt before. */
export function takeFindings(run: LiveRun, node: Node, item: number, findings: Findings | undefined): void {
  const { record } = node;
  const instance = instanceAt(node, item);
  // The rest is counted for the task as a whole, so that the items of a large map stay small.
  const shown = (findings?.metrics ?? findings?.warnings) ? findings : undefined;
  if (shown ?? instance.findings) instance.findings = shown;
  if (!findings?.warnings) return;
  run.pass.warned = true;
  if (item === WHOLE || (record.warnedItems = (record.warnedItems ?? 0) + 1) <= WHOLE_WARNINGS) return;
  instance.findings = { ...findings, warnings: [findings.warnings[0]!.slice(0, SHORT_WARNING)] };
}

const instancesOf = (record: TaskRecord): Pick<Instance, 'findings'>[] => record.items ?? [record];

/** The first few distinct warnings of these tasks and their items. */
export function warningsOf(records: TaskRecord[]): string[] | undefined {
  const warnings = new Set<string>();
  for (const record of records) {
    for (const { findings } of instancesOf(record)) {
      for (const text of findings?.warnings ?? []) {
        if (warnings.add(text).size === LIMITS.warningsPerTask) return [...warnings];
      }
    }
  }
  return warnings.size > 0 ? [...warnings] : undefined;
}

/** A mapped task's metrics are the sums of its items', for the first names that they use. */
export function findingsOfItems(record: TaskRecord): Pick<InstanceReport, 'metrics' | 'warnings'> {
  const sums = new Map<string, number>();
  for (const { findings } of instancesOf(record)) {
    if (!findings?.metrics) continue;
    for (const [name, value] of Object.entries(findings.metrics)) {
      if (sums.has(name) || sums.size < LIMITS.metricsPerTask) sums.set(name, (sums.get(name) ?? 0) + value);
    }
  }
  return { metrics: sums.size > 0 ? Object.fromEntries(sums) : undefined, warnings: warningsOf([record]) };
}
