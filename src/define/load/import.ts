import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { findProject } from '../../base/project.js';
import { cached } from '../../timetable/units.js';
import { compileDag } from '../compile/compile.js';
import type { Dag } from '../spec/dag.js';
import { setProjectRoot } from '../spec/project-root.js';
import { secretNames } from '../spec/secret-names.js';
import { readFiles } from './dag-files.js';
import { gatherDags } from './exports.js';
import { findModules } from './files.js';
import type { Loaded, LoadedDag } from './load.js';
import { digestOf } from './modules/cache.js';
import { registerSources } from './modules/register.js';
import { Sources } from './modules/sources.js';
import { globsOfTasks } from './task-files.js';

export interface ImportedDag extends LoadedDag {
  dag: Dag;
  /** A digest of all the files that count in its version. Unlike the version, it cannot vary with the environment. */
  revision: string;
  /** Whether what its `files` match is still as it was. Its code is in memory, but tasks read those from the disk. */
  filesAreIntact(): boolean;
}

export type Imported = Loaded<ImportedDag>;

interface ImportOptions {
  /** The real path of the project's folder. */
  root?: string;
  /** A file of the project that is imported by a computed name is refused if it has changed since this time. */
  cutoff?: number;
}

/**
 * Runs the modules in a file or folder in this process, and compiles the DAGs that they export. A process can do so
 * once. Only a path that cannot be read makes this throw.
 */
export async function importDags(path: string, options: ImportOptions = {}): Promise<Imported> {
  const files = findModules(path);
  const { root = realpathSync(findProject(path).root), cutoff } = options;
  const sources = new Sources(new Map(), cutoff === undefined ? undefined : { root, at: cutoff });
  sources.add(files);
  for (const source of sources.byFile.values()) for (const name of source.secretNames) secretNames.add(name);
  registerSources(sources);
  setProjectRoot(root);

  // A channel to a parent process would hide that a file waits for what can never come.
  process.channel?.unref();
  const gathered = await gatherDags(path, files, sources);
  process.channel?.ref();

  const imported: Imported = { dags: [], faults: gathered.faults, sources: [], globs: [] };
  const watched = new Set([...sources.byFile.keys(), ...sources.tsconfigs.paths]);
  const codeDigests = new Map<string, string>();
  for (const { file, dag, definedIn } of gathered.dags) {
    // `compileDag` reports what else the option holds.
    const globs = [dag.options.files].flat(2).filter((glob): glob is string => typeof glob === 'string' && glob !== '');
    globs.push(...globsOfTasks(dag, root));
    if (globs.length > 0) imported.globs.push(globs);
    const data = readFiles(root, globs);
    for (const name of data.names) watched.add(join(root, name));

    const code = cached(codeDigests, definedIn, () =>
      sources
        .closureOf([definedIn])
        .map(({ digest }) => digest)
        .join(),
    );
    const revision = digestOf(code + data.digest);
    const { plan, faults } = await compileDag(dag, file, revision);
    imported.faults.push(...faults);
    if (data.fault) imported.faults.push({ file, dagId: plan?.id, ...data.fault });
    if (!plan || data.fault) continue;
    const filesAreIntact = () => readFiles(root, globs).digest === data.digest;
    imported.dags.push({ file, dag, plan, revision, filesAreIntact });
  }
  return { ...imported, sources: [...watched] };
}

export const withoutCode = (imported: Imported): Loaded => ({
  ...imported,
  dags: imported.dags.map(({ file, plan }) => ({ file, plan })),
});
