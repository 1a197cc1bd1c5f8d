import { dirname, join, resolve } from 'node:path';
import type { TsConfigResult } from 'get-tsconfig';
import { cached } from '../../../timetable/units.js';
import { getTsconfig } from './libraries.js';

/** What a tsconfig says about the code that is emitted, with defaults filled in. It holds no path of a machine. */
export type EmitOptions = ReturnType<typeof emitOptionsOf>;

export function emitOptionsOf({ compilerOptions: options = {} }: TsConfigResult['config'] = {}) {
  return {
    useDefineForClassFields:
      options.useDefineForClassFields ?? !/^es([356]|201\d|202[01])$/i.test(options.target ?? ''),
    experimentalDecorators: options.experimentalDecorators ?? false,
    emitDecoratorMetadata: options.emitDecoratorMetadata ?? false,
    verbatimModuleSyntax: options.verbatimModuleSyntax ?? false,
    /** Whether a file's format is the one that Node would give it. */
    formatByNode: /^node/i.test(options.module ?? ''),
    jsx: options.jsx?.toLowerCase(),
    jsxFactory: options.jsxFactory,
    jsxFragmentFactory: options.jsxFragmentFactory,
    jsxImportSource: options.jsxImportSource,
  };
}

/** One `tsconfig.json`, with all that it extends. */
export interface Tsconfig {
  path: string;
  emit: EmitOptions;
  references: string[];
  includes(file: string): boolean;
  /** Where `paths` and `baseUrl` say to look for a specifier. */
  candidatesFor(specifier: string): string[];
}

export class Tsconfigs {
  private readonly byPath = new Map<string, Tsconfig>();
  private readonly nearest = new Map<string, string | undefined>();

  /** All that have been asked for, whether or not they could be read. */
  readonly paths = new Set<string>();

  /** The one that `tsc` would compile a file by. A file that none claims goes by that of its importer. */
  of(file: string, ofImporter?: string): Tsconfig | undefined {
    const path = cached(this.nearest, dirname(file), () => getTsconfig().findTsconfig(dirname(file)));
    const inherited = ofImporter === undefined ? undefined : this.at(ofImporter);
    if (path === undefined) return inherited;
    const nearest = this.at(path);
    if (nearest.references.length === 0) return nearest;
    const family = new Set([path]);
    for (const member of family) {
      const tsconfig = this.at(member);
      if (tsconfig.includes(file)) return tsconfig;
      for (const reference of tsconfig.references) family.add(reference);
    }
    return inherited ?? nearest;
  }

  at(path: string): Tsconfig {
    this.paths.add(path);
    return cached(this.byPath, path, () => read(path));
  }
}

function read(path: string): Tsconfig {
  const { parseTsconfig, createFilesMatcher, createPathsMatcher } = getTsconfig();
  try {
    const found = { path, config: parseTsconfig(path) };
    let matcher: ReturnType<typeof createFilesMatcher> | undefined;
    return {
      path,
      emit: emitOptionsOf(found.config),
      references: (found.config.references ?? []).map((reference) => {
        const target = resolve(dirname(path), reference.path);
        return target.endsWith('.json') ? target : join(target, 'tsconfig.json');
      }),
      includes: (file) => (matcher ??= createFilesMatcher(found, true))(file) !== undefined,
      candidatesFor: createPathsMatcher(found) ?? (() => []),
    };
  } catch (error) {
    throw new Error(`${path} cannot be read: ${(error as Error).message}`, { cause: error });
  }
}
