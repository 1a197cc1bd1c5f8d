import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect } from 'vitest';
import { packagePath } from '../../../src/base/package-path.js';
import { formatFault } from '../../../src/define/compile/fault.js';
import { loadDags } from '../../../src/define/load/load.js';

export const IMPORT = "import { dag, task } from 'tempodag';";
export const define = (id, result = '1', more = '') =>
  `dag({ id: '${id}', tasks: [task({ id: 't', run: async () => ${result} })], ${more} })`;
export const file = (id, result?, head = '') => `${IMPORT}${head}\nexport default ${define(id, result)};\n`;

export async function load(path) {
  const loaded = await loadDags(path);
  expect(loaded.faults.map(formatFault)).toEqual([]);
  return loaded;
}

const RUNNER = `
  import { importDags } from '${pathToFileURL(packagePath('dist/src/define/load/import.js')).href}';
  const { dags, faults } = await importDags(process.argv[1], { cutoff: Date.now() });
  const results = {};
  for (const { dag } of dags) results[dag.id] = await dag.options.tasks[0].options.run({}).catch(({ stack }) => stack);
  console.log(JSON.stringify({ results, faults }));`;

/** What the first task of each DAG returns, or the stack of what it throws, by the DAG's id. */
export async function resultsOf(path) {
  const { stdout, stderr } = await execa(process.env.LOADER_NODE ?? process.execPath, [
    '--input-type=module',
    '-e',
    RUNNER,
    path,
  ]);
  const { results, faults } = JSON.parse(stdout);
  expect([faults.map(formatFault), stderr]).toEqual([[], '']);
  return results;
}
