// A worker with the SDK's defaults, in a process of its own as tempodag's is.
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { packagePath } from '../../src/base/package-path.js';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: 'baseline',
  workflowsPath: packagePath('bench/speed/baseline-workflow.ts'),
  activities: { nothing: async () => {} },
});
console.log('ready');
await worker.run();
