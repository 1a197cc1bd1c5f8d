import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { readText } from '../base/text-file.js';
import { Rejection } from './rejection.js';

/**
 * The names in a `.env` whose value a shell or Compose would read otherwise than dotenv does, each with the reason.
 * To see what dotenv drops, it parses the text again with a zero in that place: no file that is read holds one.
 */
function doubtsIn(text: string, variables: Record<string, string>): Map<string, string> {
  const uncut = parse(text.replace(/(?<=\S)#/g, '\0'));
  const quoted = parse(text.replaceAll("'", '\0'));
  const doubts = new Map<string, string>();
  for (const [name, value] of Object.entries(variables)) {
    if (uncut[name]?.replaceAll('\0', '#') !== value) {
      doubts.set(name, 'its "#" could start a comment, so put the value in quotes, and a space before any comment');
    } else if (/\$\{\w+(:?[-?+][^}]*)?\}/.test(value) && !quoted[name]?.startsWith('\0')) {
      doubts.set(name, 'tempodag does not expand "${...}", so write the value out, in single quotes if it holds that');
    }
  }
  return doubts;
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
  private dotenv?: { variables: Record<string, string>; doubts: Map<string, string> };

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
    const { variables, doubts } = this.dotenv;
    const doubt = doubts.get(name) ?? (variables[name] ? undefined : doubts.get(`${name}_FILE`));
    if (doubt) throw unreadable(name, this.dotenvPath, doubt);
    return lookUp(name, variables, this.root);
  }

  private readDotenv() {
    const stats = statSync(this.dotenvPath, { throwIfNoEntry: false });
    // A Python environment is often a folder of this name.
    const text = stats && !stats.isDirectory() ? readText(this.dotenvPath) : '';
    const variables = parse(text);
    return { variables, doubts: doubtsIn(text, variables) };
  }
}
