import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';

const WILDCARDS = { '**/': '(.*/)?', '*': '[^/]*', '.': '\\.' };

/** As Docker reads the file: a pattern also covers all below a folder that it names, and the last that fits decides. */
const rules = readFileSync(packagePath('.dockerignore'), 'utf8')
  .split('\n')
  .filter((line) => line && !line.startsWith('#'))
  .map((line) => {
    const source = line.replace(/^!?\/?/, '').replace(/\*\*\/|[*.]/g, (wildcard) => WILDCARDS[wildcard]);
    return { pattern: new RegExp(`^${source}(/|$)`), copies: line.startsWith('!') };
  });
const isCopied = (path: string) => rules.findLast(({ pattern }) => pattern.test(path))?.copies ?? true;

test('no file of secrets is copied', () => {
  const secrets = [
    ['.env', 'dags/.env.local', 'production.env', '.aws/credentials', '.git/config', 'lib/.npmrc', '.venv/lib/a.py'],
    ['secrets/db_password', 'ui-token', 'password.txt', 'certs/client.key', 'client.pem', 'service-account.json'],
    ['dbt/profiles.yml', 'temporal.toml', '.tempodag/temporal.db', 'node_modules/zod/index.js'],
  ];
  expect(secrets.flat().filter(isCopied)).toEqual([]);
});

test("a project's code is copied, and all that this repository is built from", () => {
  const listed = [
    'src',
    'workflows',
    'activities',
    'examples',
    'package*.json',
    'tsconfig.json',
    'python',
    ':!*.md',
    ':!*.gitignore',
    ':!*.toml',
  ];
  const ours = execFileSync('git', ['ls-files', ...listed], { cwd: packagePath(), encoding: 'utf8' }).split('\n');
  const users = ['dags/orders.ts', 'lib/db.mjs', 'jobs/load.py', 'bin/sync.sh', 'sql/daily.sql', 'tempodag-0.2.0.tgz'];
  expect(ours).toContain('examples/daily_demo/events.json');
  expect([...ours, ...users].filter((path) => path && !isCopied(path))).toEqual([]);
});
