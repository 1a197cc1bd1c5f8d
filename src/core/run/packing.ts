import type { Signal } from '../../protocol/service.js';
import type { Findings } from '../../protocol/work.js';
import type { Instance, PassState } from './state.js';
import type { Value } from '../../protocol/value.js';

/** 0, or none, stands for the Plan's own. Null is a version that is not known. */
type PackedVersion = string | 0 | null;

/**
 * An item as it is stored. Nearly all have not started (0), are queued (a time) or succeeded at their first attempt,
 * and these take a few bytes. Each time counts from the one before it, and the first from the pass's start.
 */
type PackedItem =
  | 0
  | [queuedAt: number]
  | [
      queuedAt: number,
      startedAt: number,
      endedAt: number,
      rerun: number,
      output: Value,
      version?: PackedVersion,
      findings?: Findings,
    ]
  | Instance;

/** The Plan and all the state of one pass of a run, as JSON. It is opaque outside the engine. */
export type RunRecord = PassState<PackedItem>;

/** The argument of a run that has continued as new. */
export interface Continued {
  continued: RunRecord;
  /** The signals that came during a handover. */
  backlog?: Signal[];
}

const FIRST_SUCCESS = ['tried', 'rerun', 'version', 'queuedAt', 'startedAt', 'endedAt', 'output', 'findings'] as const;

/** So that a short form never drops a field. */
function hasOnly(item: Instance, fields: readonly (keyof Instance)[]): boolean {
  let field: keyof Instance;
  for (field in item) if (field !== 'state' && item[field] !== undefined && !fields.includes(field)) return false;
  return true;
}

type Base = Pick<PassState, 'startedAt' | 'plan'>;

function packItem(item: Instance, { startedAt: origin, plan }: Base): PackedItem {
  const { state, queuedAt, startedAt, endedAt, output } = item;
  if (state === 'pending' && hasOnly(item, [])) return 0;
  if (queuedAt === undefined) return item;
  if (state === 'queued' && hasOnly(item, ['queuedAt'])) return [queuedAt - origin];
  if (state !== 'success' || startedAt === undefined || endedAt === undefined || !output) return item;
  if (!item.tried || !hasOnly(item, FIRST_SUCCESS)) return item;
  const times = [queuedAt - origin, startedAt - queuedAt, endedAt - startedAt] as const;
  const short = [...times, item.rerun ?? 0, output] as const;
  const version = item.version === plan.version ? 0 : (item.version ?? null);
  if (item.findings) return [...short, version, item.findings];
  return version === 0 ? [...short] : [...short, version];
}

function unpackItem(item: PackedItem, { startedAt: origin, plan }: Base): Instance {
  if (item === 0) return { state: 'pending' };
  if (!Array.isArray(item)) return { ...item };
  const queuedAt = origin + item[0];
  if (item.length === 1) return { state: 'queued', queuedAt };
  const [, waited, took, rerun, output, packed = 0, findings] = item;
  const version = packed === 0 ? plan.version : (packed ?? undefined);
  const startedAt = queuedAt + waited;
  return {
    state: 'success',
    tried: true,
    rerun,
    version,
    queuedAt,
    startedAt,
    endedAt: startedAt + took,
    output,
    findings,
  };
}

function convert<From, To>(pass: PassState<From>, convertItem: (item: From, base: Base) => To): PassState<To> {
  const tasks = pass.tasks.map((task) => ({
    ...task,
    items: task.items?.map((item) => convertItem(item, pass)),
  }));
  return { ...pass, tasks };
}

/** The record shares objects with the pass, so serialise it before the run goes on. */
export const pack = (pass: PassState): RunRecord => convert(pass, packItem);
export const unpack = (record: RunRecord): PassState => convert(record, unpackItem);
