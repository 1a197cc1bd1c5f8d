import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { readText } from '../src/text-file.js';
import { Rejection } from './rejection.js';

/** The names whose value dotenv ends at a `#` with no space before it, where shells and Compose do not. */
function cutShortIn(text: string, variables: Record<string, string>): string[] {
  // No file that is read holds a zero, so it can stand in for such a `#`.
  const uncut = parse(text.replace(/(?<=\S)#/g, '\0'));
  return Object.keys(variables).filter((name) => uncut[name]?.replaceAll('\0', '#') !== variables[name]);
}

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
    if (this.dotenv.cutShort.some((cut) => cut === name || cut === `${name}_FILE`)) {
      const fix = 'put the value in quotes, and a space before any comment';
      throw unreadable(name, this.dotenvPath, `its "#" could start a comment, so ${fix}`);
    }
    return lookUp(name, this.dotenv.variables, this.root);
  }

  private readDotenv() {
    const stats = statSync(this.dotenvPath, { throwIfNoEntry: false });
    // A Python environment is often a folder of this name.
    const text = stats && !stats.isDirectory() ? readText(this.dotenvPath) : '';
    const variables = parse(text);
    return { variables, cutShort: cutShortIn(text, variables) };
  }
}
