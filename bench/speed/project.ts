import { readFileSync } from 'node:fs';
import { packagePath } from '../../src/base/package-path.js';

/** The files of a project whose one DAG file exports `expression`, which may call the functions of `dags.ts`. */
export function projectOf(expression: string): Record<string, string> {
  const source = (name: string) => readFileSync(packagePath('bench/speed', name), 'utf8');
  return {
    'shapes.ts': source('shapes.ts'),
    'make.ts': source('dags.ts'),
    'dags/all.ts': `import { dueDag, graphDag, mapDag } from '../make.js';\nexport default ${expression};\n`,
  };
}
