import type { Json } from '../base/json.js';
import { secretNames } from '../define/spec/secret-names.js';
import { cached } from '../timetable/units.js';
import { inheritedCredentials } from './credentials.js';
import { Mask } from './mask.js';
import { Rejection } from './rejection.js';
import { Spellings } from './search.js';
import { SecretSources } from './secret-sources.js';
import { spellingsOf } from './spellings.js';

/** A shorter secret turns up inside other text by chance. */
const MIN_SEARCHED_LENGTH = 6;

/** Makes masks, and keeps the last: requests mostly have the same secrets, and a mask of many is slow to make. */
function maskMaker(): (secrets: string[], distinct: string[]) => Mask {
  let last: { key: string; mask: Mask } | undefined;
  return (secrets, distinct) => {
    const key = JSON.stringify([secrets, distinct]);
    if (last?.key !== key) last = { key, mask: new Mask(secrets, distinct) };
    return last.mask;
  };
}

const valuesOf = (entries: [string, string][]) => entries.map(([, value]) => value).sort();

const maskOfAll = maskMaker();
const maskOfDistinct = maskMaker();

/** Makes the test of whether a text holds a secret that was handed to user code. */
function testFor(secret: string): (text: string) => boolean {
  if (secret.trim().length < MIN_SEARCHED_LENGTH) return (text) => text === secret || text === secret.trim();
  const spellings = new Spellings(spellingsOf(secret));
  return (text) => spellings.occurIn(text);
}

/** The secrets of one request. They are read anew for each, so a rotated one takes effect without a restart. */
export class Secrets {
  private readonly values = new Map<string, string>();
  /** Those that were handed to user code. */
  private readonly given = new Map<string, (text: string) => boolean>();
  private readonly sources: SecretSources;
  private current?: Mask;
  private distinct?: Mask;
  /** How many names `secret()` had been given when they were last looked up. */
  private namesSeen?: number;

  /** `declared` are secrets too, beside those that `secret()` has named in this process. */
  constructor(
    private readonly root: string,
    private readonly declared: readonly string[] = [],
    private readonly former: readonly string[] = [],
    /** These come before the variables and `.env`. */
    private readonly fixed: ReadonlyMap<string, string> = new Map(),
  ) {
    this.sources = new SecretSources(root);
  }

  /** All are masked, even if this request reads none of them, since any code can print its environment. */
  get names(): string[] {
    return [...new Set([...this.declared, ...secretNames])];
  }

  /** The secrets as they are now, for output that may come from any request so far. Earlier values stay masked. */
  renewed(): Secrets {
    const next = new Secrets(this.root, this.declared, [...new Set([...this.former, ...this.values.values()])]);
    next.findAll();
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
    cached(this.given, name, () => testFor(value));
    return value;
  }

  readonly mask = (): Mask => {
    this.findAll();
    return (this.current ??= maskOfAll(
      [...new Set([...this.values.values(), ...this.former])].sort(),
      valuesOf(inheritedCredentials()),
    ));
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
    for (const [name, isIn] of this.given) if (isIn(text)) return name;
    // A task can also come by a secret that it was not given, as among the worker's variables.
    this.findAll();
    const all = () => [...this.values, ...inheritedCredentials()];
    if (!(this.distinct ??= maskOfDistinct([], valuesOf(all()))).finds(text)) return undefined;
    return all().find(([, value]) => new Mask([], [value]).finds(text))?.[0];
  }

  private findAll(): void {
    if (this.namesSeen === secretNames.size) return;
    this.namesSeen = secretNames.size;
    for (const name of this.names) {
      try {
        this.find(name);
      } catch {
        // It is the task that needs this secret that must fail.
      }
    }
  }

  private find(name: string): string | undefined {
    if (this.values.has(name)) return this.values.get(name);
    const value = this.fixed.get(name) ?? this.sources.find(name);
    if (value) {
      this.values.set(name, value);
      this.current = this.distinct = undefined;
    }
    return value;
  }
}
