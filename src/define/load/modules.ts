import { isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runInThisContext } from 'node:vm';
import { createJiti, type Jiti } from 'jiti';
import * as tempodag from '../../index.js';
import { packagePath } from '../../base/package-path.js';
import { secretNames } from '../spec/secret-names.js';
import { readText } from '../../base/text-file.js';
import { cached } from '../../timetable/units.js';
import { compiledFolder } from './cache.js';
import { secretsNamedIn } from './named-secrets.js';

interface Module {
  exports: unknown;
  /** Settles once its top level has run. */
  done?: Promise<void>;
  /** The module whose top level it is waiting for. */
  awaits?: Module;
}

/** What jiti leaves in the exports of a file that does not parse. */
interface ParseFailure {
  __JITI_ERROR__?: { line: number; message: string };
}

const OWN_CODE = /\.([cm]?[jt]s|tsx|json)$/i;
const INSTALLED = /[\\/]node_modules[\\/]/;

/**
 * One fresh evaluation of the user's modules. Jiti resolves and compiles them, keeping their line numbers, but they
 * are run here: jiti would leave JSON and plain JavaScript to Node, which never sees an edit to a module that it has
 * loaded. Installed packages do go to Node, and so load once for the process.
 */
export class Modules {
  private readonly modules = new Map<string, Module>();
  private readonly compilers = new Map<string, Jiti>();
  /** The files that have run to their end. Each comes after those that it imports. */
  readonly finished = new Set<string>();

  /** Every file of the user's that has been asked for, whether or not it could be run. */
  get files(): string[] {
    return [...this.modules.keys()];
  }

  async import(file: string, importer?: Module): Promise<unknown> {
    const module = this.start(file, true);
    // In a cycle of imports, the one that closes it gets the exports as far as they have come.
    for (let waiting = importer && module; waiting; waiting = waiting.awaits)
      if (waiting === importer) return module.exports;
    if (importer) importer.awaits = module;
    try {
      await module.done;
    } finally {
      if (importer) importer.awaits = undefined;
    }
    return module.exports;
  }

  private start(file: string, async: boolean): Module {
    const known = this.modules.get(file);
    if (known) return known;
    const module: Module = { exports: {} };
    this.modules.set(file, module);
    const finish = () => {
      const failure = (module.exports as ParseFailure | null)?.__JITI_ERROR__;
      if (failure) throw errorAt(file, failure.line, new SyntaxError(failure.message.trim()));
      this.finished.add(file);
    };
    if (async) {
      module.done = Promise.resolve()
        .then(() => this.run(file, module, true))
        .then(finish);
      return module;
    }
    try {
      this.run(file, module, false);
      finish();
    } catch (error) {
      this.modules.delete(file);
      throw error;
    }
    return module;
  }

  private run(filename: string, module: Module, async: boolean): unknown {
    const source = readText(filename);
    if (/\.json$/i.test(filename)) {
      module.exports = parseJson(filename, source);
      return undefined;
    }
    for (const name of secretsNamedIn(source)) secretNames.add(name);
    const jiti = this.compilerFor(dirname(filename));
    const load = (id: string, async: boolean): unknown => {
      if (id === 'tempodag') return tempodag;
      const resolved = isBuiltin(id) ? id : async ? jiti.esmResolve(id) : jiti.resolve(id);
      const file = resolved.startsWith('file:') ? fileURLToPath(resolved) : resolved;
      if (INSTALLED.test(file) || !OWN_CODE.test(file) || id.startsWith('tempodag/'))
        return async ? jiti.import(file) : jiti(file);
      return async ? this.import(file, module) : this.start(file, false).exports;
    };
    const scope = {
      exports: module.exports,
      module,
      require: Object.assign((id: string) => load(id, false), { resolve: jiti.resolve }),
      __filename: filename,
      __dirname: dirname(filename),
      jitiImport: async (id: string) => load(id, true),
      jitiESMResolve: jiti.esmResolve,
    };
    const code = jiti.transform({ source, filename, async, ts: /\.[cm]?tsx?$/i.test(filename) });
    const wrapper = `(${async ? 'async ' : ''}function (${Object.keys(scope).join(', ')}) {${code}\n})`;
    const body = runInThisContext(wrapper, { filename }) as (...scope: unknown[]) => unknown;
    return body(...Object.values(scope));
  }

  /** One for each folder, as that decides what a relative path means and which tsconfig.json applies. */
  private compilerFor(folder: string): Jiti {
    return cached(this.compilers, folder, () =>
      createJiti(folder, {
        fsCache: compiledFolder(),
        tsconfigPaths: true,
        alias: {
          'tempodag/client': packagePath('dist/src/client/index.js'),
          'tempodag/testing': packagePath('dist/src/testing/index.js'),
        },
      }),
    );
  }
}

function parseJson(file: string, source: string): unknown {
  try {
    return JSON.parse(source);
  } catch (error) {
    throw new SyntaxError(`${file} is not valid JSON: ${(error as Error).message}`, { cause: error });
  }
}

function errorAt(file: string, line: number, error: Error): Error {
  return Object.assign(error, { stack: `${String(error)}\n    at ${file}:${line}:1` });
}
