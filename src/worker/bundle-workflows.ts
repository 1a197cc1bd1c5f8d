// A build script. Bundling takes seconds, so it is done once here and not at each start of a worker.
import { cp, writeFile } from 'node:fs/promises';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { packagePath } from '../base/package-path.js';

// tsc leaves the frozen releases behind, since they are JavaScript already.
await cp(packagePath('workflows', 'releases'), packagePath('dist', 'workflows', 'releases'), {
  recursive: true,
  filter: (path) => !/\.(ts|patch)$/.test(path),
});
/**
 * Loaded once for all workflows, with what they import. Each workflow would otherwise run and hold a copy of its own.
 * They may keep nothing between calls but caches of pure functions.
 */
const SHARED_MODULES = [
  ...['asset', 'keeper', 'pool', 'run'].map((core) => `src/core/${core}/index.js`),
  'workflows/releases/r1.js',
];
const { code } = await bundleWorkflowCode({
  workflowsPath: packagePath('dist', 'workflows', 'index.js'),
  payloadConverterPath: packagePath('dist/src/protocol/payload-converter.js'),
  failureConverterPath: packagePath('dist/src/temporal/failure-converter.js'),
  preloadModules: SHARED_MODULES.map((path) => packagePath('dist', path)),
  logger: new DefaultLogger('WARN'),
  // A worker parses the source map as it starts. One that maps only lines, and holds no source, is far smaller.
  webpackConfigHook: (config) => ({
    ...config,
    devtool: 'inline-nosources-cheap-source-map',
    // The SDK would name each source by its path on the machine that built the package.
    output: { ...config.output, devtoolModuleFilenameTemplate: 'tempodag/[resource-path]' },
  }),
});
// For its stack trace query the SDK captures a stack at each promise, which is a third of a workflow's CPU time. This
// must come before the sandbox freezes its globals. Tasks' errors come from another process, and keep their stacks.
const NO_STACKS = 'if (!globalThis.tempodagKeepsStacks) delete Error.stackTraceLimit;';
// The first line is the SDK's version, and a line more would shift the source map.
await writeFile(packagePath('dist', 'workflow-bundle.js'), code.replace('\n', `\n${NO_STACKS}`));
