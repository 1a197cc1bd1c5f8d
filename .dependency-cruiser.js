// The import rules. They hold for types too.

const within = (...folders) => `^(${folders.join('|')})/`;
const OURS = within('src', 'workflows', 'activities');
const SHARED = ['src/base', 'src/timetable', 'src/protocol'];
const CORES = ['run', 'keeper', 'pool', 'asset'].map((name) => `src/core/${name}`);

/** What each folder may import of our code, beside itself. */
const LAYERS = {
  'src/base': [],
  'src/timetable': ['src/base'],
  'src/protocol': SHARED,
  'src/define/spec': SHARED,
  'src/define/compile': [...SHARED, 'src/define/spec'],
  'src/define/dbt': [...SHARED, 'src/define/spec', 'src/define/compile'],
  'src/define/load': [...SHARED, 'src/define'],
  ...Object.fromEntries(CORES.map((core) => [core, SHARED])),
  'src/store': SHARED,
  'src/server': SHARED,
  'src/task-runtime': [...SHARED, 'src/define', 'src/store'],
  'src/temporal': [...SHARED, 'src/core', 'src/store'],
  'src/client': [...SHARED, 'src/core', 'src/temporal', 'src/store', 'src/define'],
  activities: [...SHARED, 'src/core', 'src/temporal', 'src/store'],
  workflows: [...SHARED, 'src/core'],
  'src/worker': [...SHARED, 'activities', 'src/task-runtime', 'src/temporal', 'src/store', 'src/define'],
  'src/testing': [...SHARED, 'src/define', 'src/core', 'src/task-runtime', 'src/store'],
  'src/web': [...SHARED, 'src/client'],
};
const EXCEPTIONS = {
  // It gives DAG files the package itself.
  'src/define/load': ['^src/index\\.ts$'],
  // Only their types: the bundle could not hold their code.
  workflows: ['^activities/system/index\\.ts$'],
};
const REPLAYED = within('workflows', 'src/core', 'src/protocol', 'src/timetable');

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const AT_RUN_TIME = { dependencyTypesNot: ['type-only'] };

export default {
  forbidden: [
    rule('no-circles', {}, { circular: true }),
    ...Object.entries(LAYERS).map(([folder, allowed]) =>
      rule(
        `${folder} keeps to its layer`,
        { path: within(folder) },
        { path: OURS, pathNot: [within(folder, ...allowed), ...(EXCEPTIONS[folder] ?? [])] },
      ),
    ),
    ...CORES.map((core) =>
      rule(
        `${core} is entered by its index`,
        { pathNot: within(core) },
        { path: within(core), pathNot: '/index\\.ts$' },
      ),
    ),
    rule('only-the-bundle-loads-workflows', { pathNot: '^workflows/' }, { path: '^workflows/' }),
    rule('decisions-do-no-io', { path: REPLAYED }, { dependencyTypes: ['core'] }),
    rule('task-runtime-loads-no-temporal', { path: within('src/task-runtime') }, { path: '/@temporalio/' }),
    rule(
      'dag-files-and-their-tests-load-no-temporal',
      { path: '^src/(index|testing/index)\\.ts$' },
      { path: 'node_modules/@temporalio/', reachable: true },
    ),
    rule(
      'no-development-dependency-at-run-time',
      { pathNot: '^src/web/ui/' },
      { dependencyTypes: ['npm-dev'], ...AT_RUN_TIME },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    preserveSymlinks: true,
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
