// A worker with the SDK's defaults, in a process of its own as tempodag's is.
import { appendFileSync } from 'node:fs';
import { STARTS_FILE } from './shapes.js';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { packagePath } from '../../src/base/package-path.js';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: 'baseline',
  workflowsPath: packagePath('bench/speed/baseline-workflow.ts'),
  activities: { nothing: async () => {}, noteStart: async () => appendFileSync(STARTS_FILE, `${Date.now()}\n`) },
});
console.log('ready');
await worker.run();
