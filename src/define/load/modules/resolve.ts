import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ResolverFactory } from 'oxc-resolver';
import { readText } from '../../../base/text-file.js';
import { cached } from '../../../timetable/units.js';
import { oxcResolver } from './libraries.js';
import { TYPESCRIPT } from './transpile.js';
import type { Tsconfig } from './tsconfig.js';

/** The file that a specifier means, by its real path. */
export interface Target {
  file: string;
  /** `own` is the user's code, which we compile. The others are installed packages, which Node runs as they are. */
  kind: 'own' | 'module' | 'commonjs';
}

interface Manifest {
  type?: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

const LOCAL_RANGE = /^(workspace|link|file):(?!.*\.t(ar\.)?gz$)/;
const CODE = /\.([cm]?[jt]s|[jt]sx|json)$/i;
const INSTALLED = /[\\/]node_modules[\\/]/;
const OUR_ENTRY_POINTS = /^tempodag(\/client|\/dbt|\/testing)?$/;
const TS_FIRST = {
  extensions: ['.ts', '.tsx', '.js', '.jsx', '.mts', '.mjs', '.cts', '.cjs', '.json'],
  extensionAlias: {
    '.js': ['.ts', '.tsx', '.js', '.jsx'],
    '.jsx': ['.tsx', '.jsx'],
    '.mjs': ['.mts', '.mjs'],
    '.cjs': ['.cts', '.cjs'],
  },
};
const JS_FIRST = {
  extensions: ['.js', '.json', '.node', '.mjs', '.cjs', '.jsx', '.ts', '.tsx', '.mts', '.cts'],
  extensionAlias: {
    '.js': ['.js', '.ts', '.tsx', '.jsx'],
    '.jsx': ['.jsx', '.tsx'],
    '.mjs': ['.mjs', '.mts'],
    '.cjs': ['.cjs', '.cts'],
  },
};

const resolveOurs = createRequire(import.meta.url).resolve;
const isPath = (specifier: string) => /^\.\.?(\/|$)/.test(specifier) || isAbsolute(specifier);

/** Finds files as `tsc` does for a bundler: by `paths`, with or without an extension, and `.ts` for `.js`. */
export class Resolver {
  private readonly resolvers = new Map<string, ResolverFactory>();
  private readonly ours = new Map<string, string>();
  private readonly manifests = new Map<string, Manifest>();

  resolve(specifier: string, importer: string, by: 'import' | 'require', tsconfig?: Tsconfig): Target | undefined {
    // A DAG file gets the package that is loading it, even in a folder that has none installed.
    if (OUR_ENTRY_POINTS.test(specifier))
      return { file: cached(this.ours, specifier, () => resolveOurs(specifier)), kind: 'module' };
    const request = specifier.startsWith('file:') ? fileURLToPath(specifier) : specifier;
    for (const candidate of isPath(request) ? [request] : [...(tsconfig?.candidatesFor(request) ?? []), request]) {
      const inProject = isPath(candidate) || candidate.startsWith('#');
      // A package that offers only the other condition can be loaded too.
      for (const condition of [by, by === 'import' ? 'require' : 'import']) {
        const { path, moduleType } = this.resolver(condition, inProject && TYPESCRIPT.test(importer)).sync(
          dirname(importer),
          candidate,
        );
        if (path === undefined) continue;
        // The resolver keeps the query of a specifier such as `./a.js?fresh`.
        const file = /[?#]/.test(path) && !existsSync(path) ? path.replace(/[?#][^\\/]*$/, '') : path;
        if (CODE.test(file) && this.isOwn(file, candidate, importer)) return { file, kind: 'own' };
        return { file, kind: moduleType === 'module' ? 'module' : 'commonjs' };
      }
    }
    return undefined;
  }

  isEsModuleToNode(file: string): boolean {
    return /\.m[jt]s$/i.test(file) || (!/\.c[jt]s$/i.test(file) && this.manifestFor(dirname(file)).type === 'module');
  }

  /** What was not found may have been written since. */
  forget(): void {
    for (const resolver of this.resolvers.values()) resolver.clearCache();
  }

  private resolver(condition: string, tsFirst: boolean): ResolverFactory {
    return cached(this.resolvers, `${condition} ${tsFirst}`, () => {
      const options = {
        ...(tsFirst ? TS_FIRST : JS_FIRST),
        conditionNames: ['node', 'module-sync', condition],
        moduleType: true,
      };
      return new (oxcResolver().ResolverFactory)(options);
    });
  }

  /** A package of the workspace is the user's own, whether it is linked into `node_modules` or copied there. */
  private isOwn(file: string, specifier: string, importer: string): boolean {
    if (!INSTALLED.test(file) || TYPESCRIPT.test(file)) return true;
    if (isPath(specifier) || specifier.startsWith('#')) return installedAt(file) === installedAt(importer);
    const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier)!;
    const { dependencies, devDependencies } = this.manifestFor(dirname(importer));
    return LOCAL_RANGE.test(dependencies?.[name] ?? devDependencies?.[name] ?? '');
  }

  private manifestFor(folder: string): Manifest {
    return cached(this.manifests, folder, () => {
      const path = join(folder, 'package.json');
      if (existsSync(path)) return JSON.parse(readText(path)) as Manifest;
      return folder === dirname(folder) ? {} : this.manifestFor(dirname(folder));
    });
  }
}

/** The folder of the installed package that a file is in, if any. */
const installedAt = (file: string) => /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];
