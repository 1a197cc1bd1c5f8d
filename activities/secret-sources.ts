import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { readText } from '../src/text-file.js';
import { Rejection } from './rejection.js';

/** A line of `.env` whose value has no quotes and runs into a `#`. dotenv ends it there, and shells do not. */
const CUT_SHORT = /^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=(?![ \t]*["'`])[^#\r\n]*(?<!\s)#/gm;

const unreadable = (name: string, source: string, reason: string) =>
  new Rejection(`Cannot read the secret ${name} from ${source}: ${reason}.`);

/** `folder` is where a relative path starts. */
function lookUp(name: string, variables: Record<string, string | undefined>, folder: string): string | undefined {
  if (Object.hasOwn(variables, name) && variables[name]) return variables[name];
  const file = variables[`${name}_FILE`]?.trim();
  if (!file) return undefined;
  try {
    // Editors add a line end, and `echo` on Windows a space before it.
    return readText(resolve(folder, file)).trimEnd();
  } catch (error) {
    throw unreadable(name, `${name}_FILE`, (error as Error).message);
  }
}

/** Where secrets are looked up: the process's variables, and then the project's `.env`, which is read once. */
export class SecretSources {
  private dotenv?: { variables: Record<string, string>; cutShort: string[] };

  constructor(private readonly root: string) {}

  get dotenvPath(): string {
    return join(this.root, '.env');
  }

  find(name: string): string | undefined {
    return lookUp(name, process.env, '.') ?? this.findInDotenv(name);
  }

  private findInDotenv(name: string): string | undefined {
    try {
      this.dotenv ??= this.readDotenv();
    } catch (error) {
      throw unreadable(name, '.env', (error as Error).message);
    }
    if (this.dotenv.cutShort.includes(name)) {
      throw unreadable(name, this.dotenvPath, 'its "#" could start a comment, so put the value in quotes');
    }
    return lookUp(name, this.dotenv.variables, this.root);
  }

  private readDotenv() {
    const stats = statSync(this.dotenvPath, { throwIfNoEntry: false });
    // A Python environment is often a folder of this name.
    const text = stats && !stats.isDirectory() ? readText(this.dotenvPath) : '';
    return { variables: parse(text), cutShort: Array.from(text.matchAll(CUT_SHORT), ([, name]) => name!) };
  }
}
