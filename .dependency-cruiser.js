// The import rules. They are about what a module loads, so `import type` is free to cross them.

const folders = (...names) => `^src/(${names.join('|')})(/|\\.ts$)`;
const OURS = '^(src|workflows|activities)/';
const BASICS = ['errors', 'suggest', 'plan', 'protocol', 'timetable'];

/** What each folder may load of our code, beside itself. */
const LAYERS = {
  spec: [],
  timetable: ['errors', 'suggest'],
  compiler: [...BASICS, 'spec'],
  engine: BASICS,
  ledger: BASICS,
  pool: BASICS,
  asset: BASICS,
  store: BASICS,
  server: ['errors', 'process-tree'],
  web: [...BASICS, 'package-path'],
};
const DECISIONS = ['engine', 'ledger', 'pool', 'asset', ...BASICS];

const rule = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    rule('no-cycles', {}, { circular: true }),
    ...Object.entries(LAYERS).map(([name, allowed]) =>
      rule(`${name}-keeps-to-its-layer`, { path: folders(name) }, { path: OURS, pathNot: folders(name, ...allowed) }),
    ),
    rule(
      'workflows-load-only-decisions',
      { path: '^workflows/' },
      { path: OURS, pathNot: ['^workflows/', folders(...DECISIONS)] },
    ),
    rule('only-the-bundle-loads-workflows', { pathNot: '^workflows/' }, { path: '^workflows/' }),
    rule('decisions-do-no-io', { path: ['^workflows/', folders(...DECISIONS)] }, { dependencyTypes: ['core'] }),
    rule(
      'dag-files-and-their-tests-load-no-temporal',
      { path: '^src/(index|testing/index)\\.ts$' },
      { path: 'node_modules/@temporalio/', reachable: true },
    ),
    rule('no-development-dependency-at-run-time', { pathNot: '^src/web/ui/' }, { dependencyTypes: ['npm-dev'] }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    preserveSymlinks: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
