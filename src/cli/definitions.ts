// DAG files, for the commands that read them without a server.
import { formatFault } from '../define/compile/fault.js';
import { TempodagError } from '../base/errors.js';
import { loadDags, type Loaded, type LoadedDag, type ParamsToCheck } from '../define/load/load.js';
import { suggest } from '../base/suggest.js';
import { EXIT } from './exit.js';
import { some } from './format/text.js';
import { complain } from './output.js';
import type { Fault } from '../protocol/fault.js';

/** For commands that have nothing to do without a DAG. */
export async function loadSome(path: string, check?: ParamsToCheck): Promise<Loaded> {
  const loaded = await loadDags(path, check);
  if (loaded.dags.length > 0 || loaded.faults.length > 0) return loaded;
  throw new TempodagError('not_found', `${path} holds no DAG. Write one, or start with \`tempodag init\`.`);
}

export function showFaults(faults: Fault[]): void {
  for (const fault of faults) complain(formatFault(fault));
}

/** Shows the faults, and makes the command exit 2 if there are any. */
export function failOn(faults: Fault[]): void {
  showFaults(faults);
  if (faults.length > 0) process.exitCode = EXIT.bad_input;
}

export function unknownName(what: string, name: string, where: string, known: string[]): TempodagError {
  const near = suggest(name, known);
  const help = near ? ` Did you mean "${near}"?` : known.length > 0 ? ` It has ${some(known)}.` : '';
  return new TempodagError('not_found', `${where} has no ${what} "${name}".${help}`);
}

export function findDag({ dags }: Loaded, path: string, dagId: string): LoadedDag {
  const found = dags.find(({ plan }) => plan.id === dagId);
  if (found) return found;
  throw unknownName(
    'valid DAG',
    dagId,
    path,
    dags.map(({ plan }) => plan.id),
  );
}
