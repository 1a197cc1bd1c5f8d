// What Node and a server must have, checked as a client or a worker connects.
import type { Connection } from '@temporalio/client';
import { TempodagError } from '../base/errors.js';
import { GRPC, unlessCode } from './failures.js';

/** The SDK loads our converters with `require`, and they are ES modules. */
export function refuseOldNode(): void {
  if (process.features.require_module) return;
  const fix = 'tempodag needs Node 20.20, or 22.12 or later.';
  throw new TempodagError('bad_input', `Node ${process.versions.node} cannot require an ES module. ${fix}`);
}

/** Approvals use Update, which is off before this. */
export const OLDEST_SERVER = '1.25';

export function refuseOldServer(version: string | undefined, updates: boolean | null | undefined): void {
  if (version && /^\d/.test(version) && version.localeCompare(OLDEST_SERVER, 'en', { numeric: true }) < 0) {
    const fix = `tempodag needs ${OLDEST_SERVER} or later, so upgrade the server.`;
    throw new TempodagError('bad_input', `This Temporal server is version ${version}. ${fix}`);
  }
  if (updates === false) {
    const fix = "Set frontend.enableUpdateWorkflowExecution to true in the server's dynamic config.";
    throw new TempodagError('bad_input', `Workflow Update is off in this namespace, and approvals need it. ${fix}`);
  }
}

/** Gives the namespace's id. A name such as `default` is on many servers, but an id is not. */
export async function checkNamespace({ workflowService }: Connection, namespace: string): Promise<string> {
  const [{ namespaceInfo }, system] = await Promise.all([
    workflowService.describeNamespace({ namespace }),
    unlessCode([GRPC.unimplemented, GRPC.permissionDenied], workflowService.getSystemInfo({})),
  ]);
  if (!namespaceInfo?.id) {
    const fix = 'If there is a proxy, have it pass on all of the answer to DescribeNamespace.';
    throw new TempodagError('unreachable', `Temporal gave no id for the namespace "${namespace}". ${fix}`);
  }
  refuseOldServer(system?.serverVersion, namespaceInfo.capabilities?.syncUpdate);
  return namespaceInfo.id;
}
