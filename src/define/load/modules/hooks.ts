// Node's hooks for `import`. They run in a thread of their own, with a copy of the sources.
import { isBuiltin, type InitializeHook, type LoadHook, type ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { lazyFacade, lazyFacadeUrl, link, urlOf } from './link.js';
import { isEsModule, Sources, type Cutoff, type Source } from './sources.js';

export interface HookData {
  byFile: Map<string, Source>;
  cutoff?: Cutoff;
}

let sources: Sources;
const sourceAt = (url = '') => (url.startsWith('file:') ? sources.byFile.get(fileURLToPath(url)) : undefined);

export const initialize: InitializeHook<HookData> = ({ byFile, cutoff }) => {
  sources = new Sources(byFile, cutoff);
};

export const resolve: ResolveHook = (specifier, context, next) => {
  const found = (url: string) => ({ url, importAttributes: {}, shortCircuit: true });
  // Node would look on the disk, where the file may be no more.
  if (sourceAt(specifier)) return found(specifier);
  const importer = sourceAt(context.parentURL);
  if (!importer || isBuiltin(specifier) || specifier.startsWith('data:')) return next(specifier, context);
  if (specifier.startsWith('file:') && [...importer.targets.values()].some(({ file }) => urlOf(file) === specifier)) {
    return found(specifier);
  }

  const target = sources.resolve(importer, specifier, 'import');
  if (!target) return next(specifier, context);
  if (target.kind === 'own') sources.addLate(target.file, importer);
  // Not for `import.meta.resolve`, which comes here too.
  const imported = importer.transpiled?.requests.some(
    (request) => request.by === 'lazy' && request.specifier === specifier,
  );
  if (imported && target.kind === 'commonjs') return found(lazyFacadeUrl(target, importer));
  return found(urlOf(target.file) + (/\?[^/]*$/.exec(specifier)?.[0] ?? ''));
};

export const load: LoadHook = (url, context, next) => {
  const source = sourceAt(url);
  if (!source) return next(url, context);
  const code = isEsModule(source) ? link(source, sources) : lazyFacade({ file: source.file, kind: 'own' });
  return { format: 'module', source: code, shortCircuit: true };
};
