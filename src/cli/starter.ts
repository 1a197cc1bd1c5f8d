// The files that `tempodag init` writes.
import { existsSync, readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { packagePath } from '../base/package-path.js';

export const DEV_PACKAGES = ['@types/node', 'typescript', 'vitest'];

const DAG = `import { dag, task } from 'tempodag';

// A run covers one interval. Tasks that depend only on that interval are safe to retry and to backfill.
const extract = task({
  id: 'extract',
  run: ({ interval, log }) => {
    log(\`Reading the orders of \${interval.start.toISODate()}\`);
    return [{ amount: 12 }, { amount: 30 }];
  },
});

// An input is both an edge of the graph and a typed value.
const total = task({
  id: 'total',
  inputs: { orders: extract },
  run: ({ inputs }) => inputs.orders.reduce((sum, order) => sum + order.amount, 0),
});

const load = task({
  id: 'load',
  inputs: { revenue: total },
  run: ({ inputs, log }) => log(\`Revenue was \${inputs.revenue}\`),
});

export default dag({
  id: 'orders',
  schedule: '@daily',
  timezone: 'UTC',
  start: '2024-01-01',
  defaults: { retries: 2, retryDelay: '5s', timeout: '5m' },
  tasks: [extract, total, load],
});
`;

const TEST = `import { simulate } from 'tempodag/testing';
import { expect, test } from 'vitest';
import orders from '../dags/orders.js';

test('adds up the orders of a day', async () => {
  const run = await simulate(orders, {
    date: '2024-10-01',
    mocks: { extract: () => [{ amount: 1 }, { amount: 2 }] },
  });

  expect(run.state).toBe('success');
  expect(run.tasks.total?.output).toBe(3);
});
`;

const TSCONFIG = {
  compilerOptions: {
    target: 'ES2023',
    // This suits a package of either "type", as tempodag loads TypeScript itself.
    module: 'preserve',
    types: ['node'],
    strict: true,
    noEmit: true,
    skipLibCheck: true,
  },
  include: ['dags', 'test'],
};

interface Manifest {
  version?: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

const readManifest = (path: string) => (existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as Manifest) : {});
const toJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** How to install this very tempodag, which may have come from a checkout, a tarball or git. */
export function ownSource(): string {
  if (basename(packagePath('..')) !== 'node_modules') return `file:${packagePath()}`;
  const { dependencies, devDependencies } = readManifest(packagePath('../../package.json'));
  const source = dependencies?.tempodag ?? devDependencies?.tempodag;
  if (source?.startsWith('file:')) return `file:${resolve(packagePath('../..'), source.slice('file:'.length))}`;
  return source ?? `^${readManifest(packagePath('package.json')).version}`;
}

/** The versions that tempodag itself is tested with, which run on the oldest Node that it supports. */
export const devPackageRange = (name: string) => readManifest(packagePath('package.json')).devDependencies?.[name];

export function starterFiles(name: string): Record<string, string> {
  return {
    'package.json': toJson({
      name,
      private: true,
      type: 'module',
      scripts: { dev: 'tempodag dev', check: 'tsc && tempodag check', test: 'vitest run' },
      dependencies: { tempodag: ownSource() },
      devDependencies: Object.fromEntries(DEV_PACKAGES.map((dependency) => [dependency, devPackageRange(dependency)])),
    }),
    'tsconfig.json': toJson(TSCONFIG),
    '.gitignore': 'node_modules\n.tempodag\n.env\n',
    'dags/orders.ts': DAG,
    'test/orders.test.ts': TEST,
  };
}
