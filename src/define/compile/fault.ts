import { isAbsolute, relative } from 'node:path';
import { suggest } from '../../base/suggest.js';
import type { Fault } from '../../protocol/fault.js';

export type { Fault };

/** Records a fault at a place that the caller knows. The cause and the fix are whole sentences. */
export type Report = (cause: string, fix: string) => void;

/** The place, the cause and the fix on one line. A file below the working folder is named from there. */
export function formatFault({ file, dagId, taskId, cause, fix }: Fault): string {
  const near = file && isAbsolute(file) ? relative(process.cwd(), file) : file;
  const within = [dagId !== undefined && `DAG "${dagId}"`, taskId !== undefined && `task "${taskId}"`];
  return [near?.startsWith('..') ? file : near, within.filter(Boolean).join(', '), `${cause} ${fix}`.trim()]
    .filter(Boolean)
    .join(': ');
}

export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const near = suggest(word, candidates);
  return near === undefined ? undefined : `Did you mean "${near}"?`;
}
