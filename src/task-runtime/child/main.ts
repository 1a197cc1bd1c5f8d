// The entry point of a worker's child process, where all user code runs.
import { Secrets } from '../secrets.js';
import { TempodagError } from '../../base/errors.js';
import { keepHeapsSmall } from '../../base/heap.js';
import { importDags, withoutCode } from '../../define/load/import.js';
import { openStore } from '../../store/open.js';
import type { ChildConfig } from './messages.js';
import { captureOutput, containCrashes } from './attribution.js';
import { commandHandler } from './jobs.js';
import { exit, report } from './report.js';

const { path, root, store, watched, startedAt } = JSON.parse(process.argv[2]!) as ChildConfig;
const secrets = () => new Secrets(root);

keepHeapsSmall('tasks');
process.title = 'tempodag tasks';
process.on('disconnect', () => exit(1));
// A service manager may signal every process of a worker. The worker drains, and ends this one when it is done.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
captureOutput(secrets);
containCrashes(secrets);

try {
  const loaded = await importDags(path, { root, cutoff: watched ? undefined : startedAt });
  const { dags } = loaded;
  const { names: secretNames, mask } = secrets();
  // A file's top level can throw an error that quotes one of the worker's variables.
  const faults = loaded.faults.map((fault) => ({ ...fault, cause: mask().apply(fault.cause) }));
  const byId = new Map(dags.map((imported) => [imported.dag.id, imported]));
  const queues = new Set(dags.flatMap(({ plan }) => plan.policies.flatMap(({ queue }) => queue ?? [])));
  const initial = { variables: { ...process.env }, folder: process.cwd() };
  process.on('message', commandHandler(byId, { root, initial, store: openStore(store, root) }));
  const revisions = dags.map(({ revision }) => revision);
  const versions = dags.map(({ plan }) => plan.version);
  const definitions = watched ? withoutCode({ ...loaded, faults }) : undefined;
  report({
    type: 'loaded',
    catalog: { dagIds: [...byId.keys()], queues: [...queues], secretNames, faults, revisions, versions, definitions },
  });
} catch (error) {
  const code = error instanceof TempodagError ? error.code : 'bad_input';
  report({ type: 'unloadable', code, message: (error as Error).message });
}
