import { isBuiltin } from 'node:module';
import { statSync } from 'node:fs';
import { sep } from 'node:path';
import { readText } from '../../../base/text-file.js';
import { secretsNamedIn } from '../named-secrets.js';
import { digestOf, transpileOnce } from './cache.js';
import { toFailure, type Failure } from './failure.js';
import { Resolver, type Target } from './resolve.js';
import type { Format, Request } from './syntax.js';
import type { Transpiled } from './transpile.js';
import { emitOptionsOf, Tsconfigs, type EmitOptions } from './tsconfig.js';

/** One of the user's files, as it was when it was read. It is plain data, as the hooks' thread gets a copy. */
export interface Source {
  file: string;
  text: string;
  /** Of its text and of how it is compiled. It is the same in any checkout. */
  digest: string;
  tsconfig?: string;
  emit: EmitOptions;
  /** JSON has none, and nor has a file with a `failure`. */
  transpiled?: Transpiled;
  /** What its requests mean, by specifier. Those of Node's own modules, and of missing ones, are left out. */
  targets: Map<string, Target>;
  secretNames: string[];
  /** Whether its default import of a CommonJS package is all of `module.exports`, even if that is marked `__esModule`. */
  nodeInterop?: boolean;
  /** What to throw if it is imported. */
  failure?: Failure;
}

/** A worker serves the files in `root` as they were at this time. */
export interface Cutoff {
  root: string;
  at: number;
}

export const isJson = (file: string): boolean => /\.json$/i.test(file);
export const isEsModule = ({ transpiled }: Source): boolean => transpiled?.format === 'module';

/**
 * The user's files, with all that they import by a specifier that is written out, even lazily. Each is read once and
 * before any of them runs, so a process runs one revision whatever happens on the disk later.
 */
export class Sources {
  readonly tsconfigs = new Tsconfigs();
  private readonly resolver = new Resolver();

  constructor(
    readonly byFile = new Map<string, Source>(),
    readonly cutoff?: Cutoff,
  ) {}

  /** Reads the files and all that they import. `format` is the one that they must be given. */
  add(files: string[], { tsconfig, format }: { tsconfig?: string; format?: Format } = {}): void {
    const added: Source[] = [];
    const visit = (file: string, inherited?: string) => {
      if (!this.byFile.has(file)) added.push(this.read(file, inherited));
    };
    for (const file of files) visit(file, tsconfig);
    for (const source of added) for (const { file } of this.ownTargetsOf(source)) visit(file, source.tsconfig);
    this.settleFormats(added, format === 'commonjs' ? files : []);
  }

  /** What a specifier means in a file. One that was computed as the file ran may lead to files that are new to us. */
  resolve(importer: Source, specifier: string, by: 'import' | 'require'): Target | undefined {
    const known = importer.targets.get(specifier);
    if (known) return known;
    this.resolver.forget();
    return this.find(importer, { specifier, by });
  }

  /** Reads a file that no written specifier names, unless it is of a later revision than the rest. */
  addLate(file: string, importer: Source | undefined, format?: Format): Source {
    if (this.byFile.has(file)) return this.byFile.get(file)!;
    const before = new Set(this.byFile.keys());
    this.add([file], { tsconfig: importer?.tsconfig, format });
    const { root, at = Infinity } = this.cutoff ?? {};
    for (const source of this.byFile.values()) {
      if (before.has(source.file) || !source.file.startsWith(`${root}${sep}`) || source.failure) continue;
      if (statSync(source.file).ctimeMs <= at) continue;
      const message = `${source.file} has changed since this worker started, and a worker serves one revision. Restart the worker.`;
      source.failure = { name: 'Error', message, stack: `Error: ${message}` };
    }
    return this.byFile.get(file)!;
  }

  /** A file and the user's files that it leads to, each after those that it imports. The order depends on no path. */
  closureOf(files: string[], follow: (request: Request) => boolean = () => true): Source[] {
    const seen = new Set<string>();
    const order: Source[] = [];
    const visit = (file: string) => {
      if (seen.has(file)) return;
      seen.add(file);
      const source = this.byFile.get(file)!;
      for (const target of this.ownTargetsOf(source, follow)) visit(target.file);
      order.push(source);
    };
    files.forEach(visit);
    return order;
  }

  private ownTargetsOf({ transpiled, targets }: Source, follow: (request: Request) => boolean = () => true): Target[] {
    return (transpiled?.requests ?? []).flatMap((request) => {
      const target = targets.get(request.specifier);
      return target?.kind === 'own' && follow(request) ? target : [];
    });
  }

  private read(file: string, inherited: string | undefined): Source {
    const source: Source = { file, text: '', digest: '', emit: emitOptionsOf(), targets: new Map(), secretNames: [] };
    this.byFile.set(file, source);
    try {
      source.text = readText(file).replaceAll('\r\n', '\n');
      if (!isJson(file)) {
        const tsconfig = this.tsconfigs.of(file, inherited);
        if (tsconfig) Object.assign(source, { tsconfig: tsconfig.path, emit: tsconfig.emit });
        source.nodeInterop = source.emit.formatByNode && this.resolver.isEsModuleToNode(file);
        source.secretNames = secretsNamedIn(source.text);
        this.transpile(source);
      }
    } catch (error) {
      source.failure = toFailure(error as Error);
    }
    source.digest = digestOf(JSON.stringify(source.emit) + source.text);
    return source;
  }

  private transpile(source: Source, format?: Format): void {
    source.transpiled = transpileOnce(source.file, source.text, source.emit, format);
    for (const request of source.transpiled.requests) {
      const target = source.targets.get(request.specifier) ?? this.find(source, request);
      if (target) source.targets.set(request.specifier, target);
    }
  }

  private find({ file, tsconfig }: Source, { specifier, by }: Request): Target | undefined {
    if (isBuiltin(specifier)) return undefined;
    const config = tsconfig === undefined ? undefined : this.tsconfigs.at(tsconfig);
    return this.resolver.resolve(specifier, file, by === 'require' ? by : 'import', config);
  }

  /**
   * Makes CommonJS of each ES module that is the target of a `require`, so that it runs once however it is reached. So
   * too of each that needs more of such a file than a copy of some names: all of its names, or their later values.
   */
  private settleFormats(added: Source[], required: string[]): void {
    const reassigning = new Set<string>();
    const needsRequire = (source: Source) =>
      source.transpiled!.declarations.some(({ from = '', names }) => {
        const target = source.targets.get(from);
        if (target?.kind !== 'own') return false;
        return (
          reassigning.has(target.file) || (!names && this.byFile.get(target.file)!.transpiled?.format === 'commonjs')
        );
      });
    for (let changed = true; changed;) {
      const targets = added.flatMap((source) => this.ownTargetsOf(source, ({ by }) => by === 'require'));
      const files = new Set([...required, ...targets.map(({ file }) => file)]);
      const next = added.filter((source) => isEsModule(source) && (files.has(source.file) || needsRequire(source)));
      for (const source of next) {
        const { reassigns, declarations } = source.transpiled!;
        if (
          reassigns ||
          declarations.some(
            ({ keyword, from = '' }) => keyword === 'export' && reassigning.has(source.targets.get(from)?.file ?? ''),
          )
        )
          reassigning.add(source.file);
        try {
          this.transpile(source, 'commonjs');
        } catch (error) {
          Object.assign(source, { transpiled: undefined, failure: toFailure(error as Error) });
        }
      }
      changed = next.length > 0;
    }
  }
}
