import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import type { Json } from '../src/plan/json.js';
import { Mask, spellingsOf } from './mask.js';
import { Rejection } from './rejection.js';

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
/** A shorter credential is a stand-in such as `test`, and masking it would spoil logs. */
const MIN_CREDENTIAL_LENGTH = 12;

const credentials = () =>
  CREDENTIALS.map((name) => process.env[name] ?? '').filter(({ length }) => length >= MIN_CREDENTIAL_LENGTH);

const readText = (path: string) => new TextDecoder().decode(readFileSync(path));

function lookUp(name: string, variables: Record<string, string | undefined>): string | undefined {
  if (Object.hasOwn(variables, name) && variables[name]) return variables[name];
  const file = variables[`${name}_FILE`];
  if (!file) return undefined;
  try {
    return readText(file).replace(/[\r\n]+$/, '');
  } catch (error) {
    throw new Rejection(`Cannot read the secret ${name} from ${name}_FILE: ${(error as Error).message}.`);
  }
}

/** The secrets of one request. They are read anew for each, so a rotated one takes effect without a restart. */
export class Secrets {
  private readonly values = new Map<string, string>();
  /** The spellings of those that were handed to user code. */
  private readonly given = new Map<string, string[]>();
  private dotenv?: Record<string, string>;
  private current?: Mask;

  /** `declared` are masked even if this request reads none of them, since any code can print its environment. */
  constructor(
    private readonly root: string,
    private readonly declared: readonly string[],
  ) {}

  read(name: string): string {
    const value = this.find(name);
    if (!value) {
      throw new Rejection(
        `The secret ${name} is not set on this worker. ` +
          `Set the variable ${name}, name a file in ${name}_FILE, or add it to ${join(this.root, '.env')}.`,
      );
    }
    if (!this.given.has(name)) this.given.set(name, spellingsOf(value));
    return value;
  }

  readonly mask = (): Mask => {
    if (this.current) return this.current;
    for (const name of this.declared) {
      try {
        this.find(name);
      } catch {
        // It is the task that needs this secret that must fail.
      }
    }
    return (this.current = new Mask([...this.values.values(), ...credentials()]));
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

  /** The name of a secret that this request has read and that `text` holds. */
  foundIn(text: string): string | undefined {
    for (const [name, spellings] of this.given) {
      const holds = (secret: string) => (secret.length < MIN_SEARCHED_LENGTH ? text === secret : text.includes(secret));
      if (spellings.some(holds)) return name;
    }
    return undefined;
  }

  private find(name: string): string | undefined {
    if (this.values.has(name)) return this.values.get(name);
    const value = lookUp(name, process.env) ?? lookUp(name, this.readDotenv());
    if (value) {
      this.values.set(name, value);
      this.current = undefined;
    }
    return value;
  }

  private readDotenv(): Record<string, string> {
    const path = join(this.root, '.env');
    return (this.dotenv ??= existsSync(path) ? parse(readText(path)) : {});
  }
}
