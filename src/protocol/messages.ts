// The one door for signals. Anyone who can reach Temporal can send one, and a workflow that throws on it stops for good.
import { TempodagError } from '../base/errors.js';
import {
  anything,
  count,
  flag,
  listOf,
  Mismatch,
  number,
  object,
  oneOf,
  optional,
  type Shape,
  text,
  variants,
  where,
  wholeFrom,
} from '../base/shape.js';
import type { ClaimsMessage, Grant, PoolSize, Rank, StartedMessage, Terms } from './pool.js';
import type { Kept } from './rejoin.js';
import type { Envelope, Request } from './requests.js';
import type { Unwatch, Watch, WatchesMessage } from './run.js';
import type { Signal } from './service.js';
import { changeMessage } from './shapes/history.js';
import { poolSize } from './shapes/plan.js';
import { REQUESTS } from './shapes/requests.js';
import { assetEvent, awaits, orders, progress, release } from './shapes/run.js';
import { time } from './shapes/time.js';
import { corrections } from './shapes/corrections.js';

const rank = object<Rank>({ priority: number, since: time });
const terms = object<Terms>({
  serial: number,
  handOn: (value: unknown) => (typeof value === 'object' ? rank(value) : oneOf('any', 'none')(value)),
});

/** Its request is checked by `parseRequest`, so that a bad one can be refused by its id. */
export type SealedEnvelope = Omit<Envelope, 'request'> & { request: unknown };

/** Temporal fails the workflow task of one that signals an id which it could not hold. */
const workflowId = where(text, 'a workflow id', ({ length }) => length > 0 && length <= 333);
const chain = where(text, 'a run id', (value) => !(value in Object.prototype));

/** The signals that each kind of workflow takes, by name. */
const SIGNALS = {
  keeper: {
    wake: anything,
    request: object<SealedEnvelope>({ format: optional(wholeFrom(1)), id: text, request: anything }),
    progress,
    corrections,
    watches: object<WatchesMessage>({
      runId: workflowId,
      changes: listOf(object({ token: text, awaits: optional(awaits) })),
    }),
    watch: object<Watch>({ runId: workflowId, token: text, awaits }),
    unwatch: object<Unwatch>({ runId: text, token: text }),
  },
  run: {
    orders,
    released: text,
    releases: listOf(release),
    forsaken: text,
    buildMissing: where(text, 'a build', (build) => build.length <= 100),
    granted: object<Grant>({ pool: text, ...poolSize, chain: text, tokens: listOf(count), terms: optional(terms) }),
    lineClosed: count,
    kept: object<Kept>({ job: count, worker: where(text, "a worker's id", (id) => /^[\w-]{1,36}$/.test(id)) }),
  },
  pool: {
    wake: anything,
    resize: (size: unknown): PoolSize =>
      typeof size === 'object' ? object<PoolSize>(poolSize)(size) : { slots: count(size) },
    started: object<StartedMessage>({ runId: text, token: count, since: time }),
    claims: object<ClaimsMessage>({
      dagId: text,
      runId: workflowId,
      chain,
      serial: number,
      claims: listOf(
        object({
          token: count,
          task: text,
          priority: number,
          since: time,
          attempts: optional(wholeFrom(1)),
          held: flag,
        }),
      ),
      more: count,
      reminder: flag,
    }),
  },
  history: {
    wake: anything,
    change: changeMessage,
  },
  asset: {
    wake: anything,
    announce: assetEvent,
    subscribe: workflowId,
  },
};

export type Receiver = keyof typeof SIGNALS;

type MessageIn<Table> = {
  [Name in keyof Table]: { name: Name; payload: Table[Name] extends (value: unknown) => infer T ? T : never };
}[keyof Table];

export type Message<To extends Receiver> = MessageIn<(typeof SIGNALS)[To]>;

/** A signal that could not be read. The `fault` is a warning, in whole sentences. */
export interface Dropped {
  fault: string;
}

const quote = (name: string): string => JSON.stringify(name.slice(0, 40));

/** Throws only `NewerFormat`, for a message that a newer worker must read. */
export function parseMessage<To extends Receiver>(to: To, { name, payload }: Signal): Message<To> | Dropped {
  const table: Record<string, (value: unknown) => unknown> = SIGNALS[to];
  const dropped = (cause: string) => ({ fault: `The ${to} dropped a signal ${quote(name)}: ${cause}.` });
  if (!Object.hasOwn(table, name)) return dropped('it takes none of that name');
  try {
    return { name, payload: table[name]!(payload) } as Message<To>;
  } catch (error) {
    if (error instanceof Mismatch) return dropped(error.describe('its argument'));
    throw error;
  }
}

const kind = object<{ type: string }>({ type: text });
const request: Shape<Request> = variants<Request, 'type'>('type', REQUESTS);

/** Throws a `TempodagError` for a request that is malformed, or of an unknown kind. */
export function parseRequest(given: unknown): Request {
  try {
    const { type } = kind(given);
    if (Object.hasOwn(REQUESTS, type)) return request(given);
    const fix = 'If a newer tempodag sent it, upgrade every worker.';
    throw new TempodagError(
      'bad_input',
      `The keeper knows no request of the kind ${quote(type)}, and changed nothing. ${fix}`,
    );
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    throw new TempodagError('bad_input', `The keeper refused a malformed request: ${error.describe('it')}.`);
  }
}
