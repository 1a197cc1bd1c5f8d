import { statSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import type { Fault } from '../compile/fault.js';
import { isDag, type Dag } from '../spec/dag.js';
import { cached } from '../../timetable/units.js';
import { contained } from './containment.js';
import { findModules } from './files.js';
import { Modules } from './modules.js';

export interface ImportedDag {
  file: string;
  dag: Dag;
}

export interface Imported {
  dags: ImportedDag[];
  faults: Fault[];
  /** The modules at the path, as absolute paths. */
  files: string[];
  /** Those, and the user's other files that they import: what to watch for edits. */
  sources: string[];
}

/**
 * Runs the modules in a file or folder, afresh on every call, and gathers the DAGs that they export. A module that
 * throws is a fault, and does not stop the others. Only a path that cannot be read makes this throw.
 */
export async function importDags(path: string): Promise<Imported> {
  const files = findModules(path);
  const modules = new Modules();
  const exported = new Map<string, Dag[]>();
  const faults: Fault[] = [];
  for (const file of files) {
    try {
      exported.set(file, dagsIn(await contained(file, () => modules.import(file))));
    } catch (error) {
      faults.push(loadFault(file, error, modules.files));
    }
  }
  if (exported.get(files[0]!)?.length === 0 && statSync(path).isFile()) {
    faults.push({ file: files[0], cause: 'It exports no DAG.', fix: 'Add one, as in `export default dag({ ... })`.' });
  }

  // A DAG that is exported again elsewhere belongs to the file that ran first, which is the one that defines it.
  const homes = new Map<Dag, string>();
  for (const file of modules.finished) for (const dag of exported.get(file) ?? []) cached(homes, dag, () => file);
  const dags = files.flatMap((file) =>
    (exported.get(file) ?? []).flatMap((dag) => (homes.get(dag) === file ? { file, dag } : [])),
  );
  const clashes = clashesIn(dags);
  return {
    dags: dags.filter(({ dag }) => !clashes.some(({ dagId }) => dagId === dag.id)),
    faults: [...faults, ...clashes],
    files,
    sources: modules.files,
  };
}

function dagsIn(exports: unknown): Dag[] {
  // In CommonJS, the exports themselves can be the DAG.
  const values: unknown[] = [exports, ...Object.values(exports ?? {})];
  return [...new Set(values.flat(3).filter(isDag))];
}

/** Neither of two DAGs with one id is loaded, since either choice could run the wrong code. */
function clashesIn(dags: ImportedDag[]): Fault[] {
  const byId = new Map<string, string[]>();
  for (const { file, dag } of dags) if (typeof dag.id === 'string') cached(byId, dag.id, () => []).push(file);
  return [...byId].flatMap(([dagId, [first, ...others]]) =>
    others.map((file) => ({
      file,
      dagId,
      cause: `Another DAG in ${file === first ? 'this file' : relative(dirname(file), first!)} has the same id.`,
      fix: 'Rename one of them.',
    })),
  );
}

function loadFault(file: string, error: unknown, sources: string[]): Fault {
  const { stack = '', code } = error instanceof Error ? (error as NodeJS.ErrnoException) : {};
  const [message = ''] = String(error).split('\nRequire stack:');
  const frames = [...stack.matchAll(/^ +at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/gm)];
  const [, source, line] = frames.find(([, path]) => sources.includes(path!)) ?? [];
  const place =
    source === undefined ? '' : ` at line ${line}${source === file ? '' : ` of ${relative(dirname(file), source)}`}`;
  return {
    file,
    cause: `It failed to load${place}: ${message.trim().replace(/[.\s]*$/, '.')}`,
    fix: code?.toString().endsWith('MODULE_NOT_FOUND')
      ? 'Install that package, or mend the path.'
      : 'Mend that, and its DAGs will load.',
  };
}
