import { statSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Fault } from '../compile/fault.js';
import { isDag, type Dag } from '../spec/dag.js';
import { cached } from '../../timetable/units.js';
import { loadContained } from './containment.js';
import { urlOf } from './modules/link.js';
import { isJson, type Sources } from './modules/sources.js';

export interface ExportedDag {
  file: string;
  dag: Dag;
  /** The first file to export it, which may be outside the path. So its version does not depend on the path. */
  definedIn: string;
}

/** Runs the `files` at a path, and gathers the DAGs that they export. One that throws does not stop the others. */
export async function gatherDags(path: string, files: string[], sources: Sources) {
  const results = await loadContained(files, exportsOf);
  const exported = new Map<string, Dag[]>();
  const faults: Fault[] = [];
  for (const [position, result] of results.entries()) {
    if (result.status === 'fulfilled') exported.set(files[position]!, result.value);
    else faults.push(loadFault(files[position]!, result.reason, sources));
  }
  if (exported.get(files[0]!)?.length === 0 && statSync(path).isFile()) {
    faults.push({ file: files[0], cause: 'It exports no DAG.', fix: 'Add one, as in `export default dag({ ... })`.' });
  }

  // Each of these has run, so importing it only gives its exports. In this order, a DAG's own file comes first.
  const ran = sources.closureOf([...exported.keys()], ({ by }) => by === 'import').filter(({ file }) => !isJson(file));
  const definers = new Map<Dag, string>();
  for (const { file } of ran) {
    for (const dag of exported.get(file) ?? (await exportsOf(file).catch(() => []))) cached(definers, dag, () => file);
  }
  // A DAG that is exported again elsewhere is listed once, under the first of `files` to have it.
  const homes = new Map<Dag, string>();
  for (const { file } of sources.closureOf(files, ({ by }) => by !== 'lazy')) {
    for (const dag of exported.get(file) ?? []) cached(homes, dag, () => file);
  }
  const dags = files.flatMap((file) =>
    (exported.get(file) ?? []).flatMap((dag): ExportedDag[] =>
      homes.get(dag) === file ? [{ file, dag, definedIn: definers.get(dag)! }] : [],
    ),
  );
  const clashes = clashesIn(dags);
  return {
    dags: dags.filter(({ dag }) => !clashes.some(({ dagId }) => dagId === dag.id)),
    faults: [...faults, ...clashes],
  };
}

async function exportsOf(file: string): Promise<Dag[]> {
  const namespace = (await import(urlOf(file))) as object;
  return [...new Set(Object.values(namespace).flat(3).filter(isDag))];
}

/** Neither of two DAGs with one id is loaded, since either choice could run the wrong code. */
function clashesIn(dags: ExportedDag[]): Fault[] {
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

function loadFault(file: string, error: unknown, sources: Sources): Fault {
  const { stack = '', code } = error instanceof Error ? (error as NodeJS.ErrnoException) : {};
  const [message = ''] = String(error).split('\nRequire stack:');
  const frames = Array.from(stack.matchAll(/^ +at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/gm), ([, path, line]) => ({
    source: path!.startsWith('file:') ? fileURLToPath(path!) : path!,
    line,
  }));
  const frame = frames.find(({ source }) => sources.byFile.has(source));
  const place =
    frame && ` at line ${frame.line}${frame.source === file ? '' : ` of ${relative(dirname(file), frame.source)}`}`;
  return {
    file,
    cause: `It failed to load${place ?? ''}: ${message.trim().replace(/[.\s]*$/, '.')}`,
    fix: code?.toString().endsWith('MODULE_NOT_FOUND')
      ? 'Install that package, or mend the path.'
      : 'Mend that, and its DAGs will load.',
  };
}
