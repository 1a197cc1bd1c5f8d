// What dbt and Python add: compiling a large manifest, and starting an interpreter.
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { planOf } from '../../src/define/compile/compile.js';
import { dbt } from '../../src/define/dbt/index.js';
import { dag } from '../../src/index.js';
import { inVenv, installPythonPackages } from '../../test/support/python.js';
import { onStage } from '../stage.js';
import { stopwatch } from './contenders.js';
import type { Figures } from './figures.js';

const MODELS = 2000;
const CHAIN = 20;

/** Each model reads two earlier ones, and has two tests of its own and one with another model. */
function writeProject(folder: string): void {
  const nodes: Record<string, object> = {};
  const add = (type: string, name: string, parents: number[], more: object) => {
    const depends_on = { nodes: parents.map((parent) => `model.big.m${parent}`) };
    const common = { resource_type: type, name, package_name: 'big', fqn: ['big', name], depends_on };
    // A real node has a few kilobytes of SQL and settings.
    nodes[`${type}.big.${name}`] = { unique_id: `${type}.big.${name}`, ...common, ...more, raw_code: 'x'.repeat(2500) };
  };
  for (const path of ['models', 'target']) mkdirSync(join(folder, path));
  for (const path of ['dbt_project.yml', 'models/schema.yml']) writeFileSync(join(folder, path), 'name: big');
  for (let model = 0; model < MODELS; model++) {
    const [path, sql] = [`models/m${model}.sql`, `select ${model}`];
    writeFileSync(join(folder, path), sql);
    const checksum = { name: 'sha256', checksum: createHash('sha256').update(sql).digest('hex') };
    add('model', `m${model}`, model < 50 ? [] : [model - 50, Math.floor(model / 2)], {
      original_file_path: path,
      checksum,
    });
    const tested = [[model], [model], [model, (model * 7) % MODELS]];
    tested.forEach((parents, test) =>
      add('test', `t${model}_${test}`, parents, { original_file_path: 'models/schema.yml' }),
    );
  }
  writeFileSync(join(folder, 'target/manifest.json'), JSON.stringify({ metadata: { project_name: 'big' }, nodes }));
}

export async function manifest(figures: Figures): Promise<void> {
  const project = mkdtempSync(join(tmpdir(), 'tempodag-bench-'));
  try {
    writeProject(project);
    const compile = () => planOf(dag({ id: 'big', tasks: Object.values(dbt({ id: 'dbt', project })) }));
    await figures.interleave(5, { '2,000 dbt models': async () => ({ seconds: await stopwatch(compile) }) });
    figures.target('2,000 dbt models, seconds', figures.seconds('2,000 dbt models'), 1);
  } finally {
    rmSync(project, { recursive: true });
  }
}

export async function python(figures: Figures): Promise<void> {
  await installPythonPackages();
  const source = `import { dag, python, task } from 'tempodag';
    const chain = (id, make) =>
      dag({ id, tasks: Array.from({ length: ${CHAIN} }, (_, n) => make({ id: 't' + n, after: n ? ['t' + (n - 1)] : [] })) });
    export default [
      chain('task', (options) => task({ ...options, run() {} })),
      chain('python', (options) => python({ ...options, call: 'job.py:run', interpreter: ${JSON.stringify(inVenv('python'))} })),
    ];`;
  await onStage({ 'dags/all.ts': source, 'job.py': 'def run(): pass' }, async ({ client, start, deploy }) => {
    await start('worker');
    await deploy();
    const each = (dagId: string) => async () => {
      const { logicalDate } = await client.trigger(dagId);
      const { state, startedAt, endedAt } = await client.wait(dagId, logicalDate);
      if (state !== 'success') throw new Error(`The run of ${dagId} ended as ${state}.`);
      return { seconds: (Date.parse(endedAt!) - Date.parse(startedAt!)) / 1000 / CHAIN };
    };
    await figures.interleave(5, { 'one task': each('task'), 'one python task': each('python') });
    figures.target('python over task, seconds', figures.seconds('one python task') - figures.seconds('one task'), 0.15);
  });
}
