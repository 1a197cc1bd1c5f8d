import { createRequire, isBuiltin, register } from 'node:module';
import { fileURLToPath } from 'node:url';
import { packagePath } from '../../../base/package-path.js';
import { cached } from '../../../timetable/units.js';
import { errorAt, fromFailure } from './failure.js';
import type { HookData } from './hooks.js';
import { link, urlOf } from './link.js';
import { REQUIRE_KEY } from './require-from.js';
import { isEsModule, isJson, type Source, type Sources } from './sources.js';
import { transpileOnce } from './cache.js';

const REQUIRE = Symbol.for(REQUIRE_KEY);

type CommonJsModule = NodeJS.Module & { _compile(code: string, file: string, format: string): void };

/** Has Node take the user's files from `sources`, for the rest of the process's life. */
export function registerSources(sources: Sources): void {
  if (REQUIRE in globalThis)
    throw new Error('Node never loads a module again, so a process can load DAG files only once.');
  process.setSourceMapsEnabled(true);
  const data: HookData = { byFile: sources.byFile, cutoff: sources.cutoff };
  register(urlOf(packagePath('dist/src/define/load/modules/hooks.js')), { data });
  hookRequire(sources);
}

/** The hooks above are not called for `require`, which has older ones. */
function hookRequire(sources: Sources): void {
  /** The path of what a file requires, or else the specifier, for Node to explain. */
  function locate(specifier: string, importer: Source): string {
    if (isBuiltin(specifier)) return specifier;
    const known =
      sources.byFile.has(specifier) || [...importer.targets.values()].some(({ file }) => file === specifier);
    const target = known ? undefined : sources.resolve(importer, specifier, 'require');
    if (target?.kind === 'own') sources.addLate(target.file, importer, 'commonjs');
    return target?.file ?? specifier;
  }

  const requires = new Map<string, NodeJS.Require>();
  const requireFrom = (url: string) =>
    cached(requires, url, () => {
      const importer = sources.addLate(fileURLToPath(url), undefined, 'commonjs');
      const require = createRequire(url);
      const resolve = (specifier: string, options?: { paths?: string[] }) =>
        require.resolve(options ? specifier : locate(specifier, importer), options);
      return Object.assign((specifier: string): unknown => require(locate(specifier, importer)), require, {
        resolve: Object.assign(resolve, require.resolve),
      });
    });
  Object.assign(globalThis, { [REQUIRE]: Object.assign(requireFrom, { namespaceOf }) });

  // Node gives a file with any other extension to the handler of `.js`.
  const { extensions } = createRequire(import.meta.url);
  for (const extension of ['.js', '.json']) {
    const next = extensions[extension]!;
    extensions[extension] = (module, file): unknown => {
      const source = sources.byFile.get(file);
      if (!source) return next(module, file);
      if (source.failure) throw fromFailure(source.failure);
      if (isJson(file)) return (module.exports = parseJson(source));
      const require = module.require.bind(module);
      module.require = (specifier): unknown => require(locate(specifier, source));
      // Only a computed specifier can lead here to an ES module, which then has a second instance.
      const transpiled = isEsModule(source)
        ? transpileOnce(file, source.text, source.emit, 'commonjs')
        : source.transpiled;
      return (module as CommonJsModule)._compile(link({ ...source, transpiled }, sources), file, 'commonjs');
    };
  }
}

/** What `import *` gives of `module.exports`. */
function namespaceOf(value: unknown): object {
  const namespace = Object.create(null) as object;
  const source = Object(value) as Record<string, unknown>;
  for (const name of Object.keys(source)) {
    if (name !== 'default') Object.defineProperty(namespace, name, { enumerable: true, get: () => source[name] });
  }
  // A named import may also be of what it inherits, such as a method.
  return new Proxy(Object.assign(namespace, { default: value }), {
    get: (known, name): unknown => Reflect.get(name in known || name === 'then' ? known : source, name),
  });
}

function parseJson({ file, text }: Source): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw errorAt(file, undefined, new SyntaxError(`${file} is not valid JSON: ${(error as Error).message}`));
  }
}
