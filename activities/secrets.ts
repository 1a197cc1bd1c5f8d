import type { Json } from '../src/plan/json.js';
import { Mask } from './mask.js';
import { Rejection } from './rejection.js';
import { SecretSources } from './secret-sources.js';
import { spellingsOf } from './spellings.js';

/** A shorter secret turns up inside other text by chance. */
const MIN_SEARCHED_LENGTH = 6;

/** The worker's own credentials, which tasks inherit with its other variables. */
const CREDENTIALS = [
  'TEMPORAL_API_KEY',
  'TEMPORAL_TLS_CLIENT_KEY_DATA',
  'TEMPORAL_TLS_KEY_DATA',
  'TEMPODAG_UI_TOKEN',
  'OPENLINEAGE_API_KEY',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
];
/** Shorter text may be a stand-in such as `test`, which turns up in logs and outputs by chance. */
const MIN_DISTINCT_LENGTH = 12;

const credentials = () =>
  CREDENTIALS.map((name) => process.env[name] ?? '').filter(({ length }) => length >= MIN_DISTINCT_LENGTH);

/** Makes masks, and keeps the last: requests mostly have the same secrets, and a mask of many is slow to make. */
function maskMaker(shortest?: number): (secrets: string[]) => Mask {
  let last: { key: string; mask: Mask } | undefined;
  return (secrets) => {
    const key = JSON.stringify(secrets);
    if (last?.key !== key) last = { key, mask: new Mask(secrets, shortest) };
    return last.mask;
  };
}

const maskOfAll = maskMaker();
const maskOfDistinct = maskMaker(MIN_DISTINCT_LENGTH);

/** The secrets of one request. They are read anew for each, so a rotated one takes effect without a restart. */
export class Secrets {
  private readonly values = new Map<string, string>();
  /** The spellings of those that were handed to user code. */
  private readonly given = new Map<string, string[]>();
  private readonly sources: SecretSources;
  private current?: Mask;
  private distinct?: Mask;

  /** `declared` are masked even if this request reads none of them, since any code can print its environment. */
  constructor(
    private readonly root: string,
    private readonly declared: readonly string[],
    private readonly former: readonly string[] = [],
  ) {
    this.sources = new SecretSources(root);
  }

  /** The secrets as they are now, for output that may come from any request so far. Earlier values stay masked. */
  renewed(): Secrets {
    const next = new Secrets(this.root, this.declared, [...new Set([...this.former, ...this.values.values()])]);
    next.all();
    return next;
  }

  read(name: string): string {
    const value = this.find(name);
    if (!value) {
      throw new Rejection(
        `The secret ${name} is not set on this worker. ` +
          `Set the variable ${name}, name a file in ${name}_FILE, or add it to ${this.sources.dotenvPath}.`,
      );
    }
    if (!this.given.has(name)) this.given.set(name, spellingsOf(value));
    return value;
  }

  readonly mask = (): Mask => {
    if (this.current) return this.current;
    return (this.current = maskOfAll([...new Set([...this.all(), ...this.former]), ...credentials()]));
  };

  /** A copy of `value` as JSON, with its keys masked too. */
  maskJson(value: unknown): Json {
    const mask = this.mask();
    return JSON.parse(JSON.stringify(value), (_, part: Json) => {
      if (typeof part === 'string') return mask.apply(part);
      if (typeof part === 'number') return [...this.values.values()].includes(String(part)) ? '***' : part;
      if (typeof part !== 'object' || part === null || Array.isArray(part)) return part;
      return Object.fromEntries(Object.entries(part).map(([key, inner]) => [mask.apply(key), inner]));
    }) as Json;
  }

  /** The name of a secret that `text` holds. */
  foundIn(text: string): string | undefined {
    for (const [name, spellings] of this.given) {
      const holds = (secret: string) => (secret.length < MIN_SEARCHED_LENGTH ? text === secret : text.includes(secret));
      if (spellings.some(holds)) return name;
    }
    // Programs inherit the worker's variables, so a task can also come by a secret that it was not given.
    if (!(this.distinct ??= maskOfDistinct(this.all())).finds(text)) return undefined;
    return [...this.values].find(([, value]) => new Mask([value], MIN_DISTINCT_LENGTH).finds(text))?.[0];
  }

  private all(): string[] {
    for (const name of this.declared) {
      try {
        this.find(name);
      } catch {
        // It is the task that needs this secret that must fail.
      }
    }
    return [...this.values.values()].sort();
  }

  private find(name: string): string | undefined {
    if (this.values.has(name)) return this.values.get(name);
    const value = this.sources.find(name);
    if (value) {
      this.values.set(name, value);
      this.current = this.distinct = undefined;
    }
    return value;
  }
}
