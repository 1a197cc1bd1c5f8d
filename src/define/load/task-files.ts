import { existsSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import type { Dag } from '../spec/dag.js';
import { collectTasks } from '../spec/graph.js';
import { splitCall } from '../spec/python-call.js';
import { matchFiles } from './dag-files.js';
import { tinyglobby } from './modules/libraries.js';

/** Globs of the code that a DAG's `python` and dbt tasks name. It counts in the version as the DAG's `files` do. */
export function globsOfTasks(dag: Dag, root: string): string[] {
  const fromRoot = (path: string) => tinyglobby().escapePath(relative(root, path).replaceAll(sep, '/') || '.');
  const options = collectTasks(dag).map((task) => task.options);
  const scripts = options.flatMap(({ call }) => {
    const [source] = (typeof call === 'string' && splitCall(call)) || [];
    return source ? resolve(root, source.endsWith('.py') ? source : `${source.replaceAll('.', '/')}.py`) : [];
  });
  const models = [...new Set(options.map(({ dbt }) => dbt?.files))].flatMap((files) => files ?? []);
  return [
    ...[...new Set(scripts)].filter((path) => existsSync(path)).map(fromRoot),
    ...models
      .map(({ folder, glob }) => `${fromRoot(folder)}/${glob}`)
      .filter((glob) => matchFiles(root, [glob]).length > 0),
  ];
}
