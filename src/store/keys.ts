// The layout of the store. A namespace has the folder v2/<its id>, and keys are relative to that. These entries each
// belong to one workflow, which is how pruning knows what is still needed:
//   dags/<dag>/<rest of the workflow id>/{logs,progress,outputs,payloads,records,summaries}/...
//   other/<workflow id>/payloads/...
// Format 1 had the same layout, below one folder v1 for all namespaces.
import { createHash } from 'node:crypto';
import { TempodagError } from '../base/errors.js';

export const FORMAT_1_FOLDER = 'v1';
export const WORKFLOW_FOLDERS = ['dags', 'other'];
const MAX_NAME_LENGTH = 160;

type EntryKind = 'logs' | 'progress' | 'outputs' | 'payloads' | 'records' | 'summaries';

export const digest = (data: Uint8Array | string): string =>
  createHash('sha256').update(data).digest('hex').slice(0, 40);

/**
 * Turns any text into one name that is safe in a path, and distinct even where a file system ignores case.
 * A name too long for a file system ends in `~` and a hash.
 */
export function toName(text: string): string {
  const name = Buffer.from(text)
    .toString('latin1')
    .replace(/[^a-z0-9_.-]|^\.|\.$/g, (char) =>
      /[A-Z]/.test(char) ? `!${char.toLowerCase()}` : `%${char.charCodeAt(0).toString(16).padStart(2, '0')}`,
    );
  return name !== '' && name.length <= MAX_NAME_LENGTH ? name : `${name.slice(0, 100)}~${digest(text)}`;
}

const fromName = (name: string): string =>
  decodeURIComponent(name.replace(/!(.)/g, (_, letter: string) => letter.toUpperCase()));

export const namespaceFolder = (namespaceId: string): string => `v2/${toName(namespaceId)}`;

/** What format 1 called a key or a folder. */
export const inFormat1 = (key: string): string => `${FORMAT_1_FOLDER}/${key}`;
export const isFormat1 = (key: string): boolean => key.startsWith(`${FORMAT_1_FOLDER}/`);

export const dagFolder = (dagId: string): string => `dags/${toName(dagId)}`;

export function workflowFolder(workflowId: string, kind: EntryKind): string {
  const [, dagId, rest] = /^([^/]+)\/([^/]+)$/.exec(workflowId) ?? [];
  return dagId && rest ? `${dagFolder(dagId)}/${toName(rest)}/${kind}` : `other/${toName(workflowId)}/${kind}`;
}

/** The reverse of `workflowFolder`. There is no `workflowId` if the key does not spell it out in full. */
export function describeKey(key: string): { workflowId?: string; kind?: string } {
  const [group, ...rest] = key.split('/').slice(isFormat1(key) ? 1 : 0);
  const names = rest.splice(0, group === 'dags' ? 2 : 1);
  const readable = rest.length > 1 && names.every((name) => /^([a-z0-9_.-]|![a-z]|%[0-9a-f]{2})+$/.test(name));
  return { workflowId: readable ? names.map(fromName).join('/') : undefined, kind: rest[0] };
}

export const isKey = (text: string): boolean => text.split('/').every((name) => /^[\w!%~-][\w!%~.-]*$/.test(name));

/** Keys also arrive from Temporal's history, so every store checks each one. */
export function checkKey(key: string): string {
  if (isKey(key)) return key;
  throw new TempodagError('bad_input', `${JSON.stringify(key)} is not a key inside the store.`);
}

/** It belongs to no workflow, so pruning spares it. */
export const faultsKey = (project: string): string => `faults/${toName(project)}`;

/** The Plan of kept records. It belongs to no workflow, so pruning spares it. */
export const planKey = (dagId: string, hash: string): string => `${dagFolder(dagId)}/plans/${hash}`;

/** The copy of a DAG's ledger. It outlives its keeper, so pruning spares it. */
export const ledgerKey = (dagId: string): string => `ledgers/${toName(dagId)}`;

/** Which DAGs each worker has loaded. Workers remove what others have left. */
export const workersFolder = (project: string): string => `workers/${toName(project)}`;
export const workerKey = (project: string, identity: string): string => `${workersFolder(project)}/${toName(identity)}`;
