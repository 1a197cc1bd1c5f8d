// S3 cannot append, so a log is a row of parts. All but the last are full, and only the last is ever rewritten.
import { runId } from '../protocol/names.js';
import { inFormat1, toName, workflowFolder } from './keys.js';
import type { Store } from './store.js';

const PART_BYTES = 256 * 1024;

export interface LogRef {
  dagId: string;
  /** Epoch milliseconds. */
  logicalDate: number;
  /** Where a wide run's interval ends. */
  until?: number;
  taskId: string;
  /** The item's key, in a mapped task. */
  item?: string;
  rerun: number;
  attempt: number;
}

function partKey({ dagId, logicalDate, until, taskId, item, rerun, attempt }: LogRef, part: number): string {
  const name = [item === undefined ? [] : toName(item), `${rerun}-${attempt}-${part}.log`].flat().join('~');
  return `${workflowFolder(runId(dagId, logicalDate, until), 'logs')}/${toName(taskId)}/${name}`;
}

/** The text after `cursor`, and the cursor to go on from. A log that does not exist is empty. */
export const readLog = (store: Store, ref: LogRef, cursor = 0) =>
  readParts(store, (part) => partKey(ref, part), cursor);

/** The same, for what a worker of format 1 wrote. An attempt that outlived that worker goes on in `readLog`. */
export const readFormat1Log = (store: Store, ref: LogRef, cursor = 0) =>
  readParts(store, (part) => inFormat1(partKey(ref, part)), cursor);

async function readParts(store: Store, keyOf: (part: number) => string, cursor: number) {
  const pieces: Buffer[] = [];
  for (let part = Math.floor(cursor / PART_BYTES); ; part++) {
    const data = await store.get(keyOf(part));
    if (data) pieces.push(data.subarray(Math.max(0, cursor - part * PART_BYTES)));
    if (data?.length !== PART_BYTES) break;
  }
  const data = Buffer.concat(pieces);
  return { text: data.toString(), cursor: cursor + data.length };
}

/**
 * Adds to a log, and gives its new size. `compose` gets the size so far, which includes what other processes wrote.
 * `knownSize` is a size that the log has had, and saves reading it from the start.
 */
export async function appendLog(
  store: Store,
  ref: LogRef,
  compose: (size: number) => string,
  knownSize = 0,
): Promise<number> {
  let last = Math.floor(knownSize / PART_BYTES);
  let tail = await store.get(partKey(ref, last));
  while (tail?.length === PART_BYTES) tail = await store.get(partKey(ref, ++last));
  tail ??= Buffer.alloc(0);

  const size = last * PART_BYTES + tail.length;
  const added = Buffer.from(compose(size));
  if (added.length === 0) return size;
  const data = Buffer.concat([tail, added]);
  // Last part first: a reader stops at the short part, so it sees all of the new text or none.
  for (let part = Math.ceil(data.length / PART_BYTES) - 1; part >= 0; part--) {
    await store.put(partKey(ref, last + part), data.subarray(part * PART_BYTES, (part + 1) * PART_BYTES));
  }
  return size + added.length;
}
