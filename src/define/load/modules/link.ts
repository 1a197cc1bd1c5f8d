// Node links ES modules more strictly than `tsc` checks them. It refuses a type that is exported again, and finds only
// some of the names that CommonJS exports. So each import is rewritten to ask for what its target really has.
import { isBuiltin } from 'node:module';
import { pathToFileURL } from 'node:url';
import { errorAt, fromFailure } from './failure.js';
import { REQUIRE_FROM } from './require-from.js';
import type { Target } from './resolve.js';
import { isEsModule, isJson, type Source, type Sources } from './sources.js';
import type { Declaration } from './syntax.js';

const quote = JSON.stringify;
export const urlOf = (file: string): string => pathToFileURL(file).href;
const inline = (code: string) => `data:text/javascript,${encodeURIComponent(code)}`;

/** The code that Node runs for a file. It throws if the file cannot be compiled, or imports what is not there. */
export function link(source: Source, sources: Sources): string {
  if (source.failure) throw fromFailure(source.failure);
  const { code, declarations, map } = source.transpiled!;
  let linked = code;
  for (const declaration of declarations.toReversed()) {
    const { start, end } = declaration;
    // A declaration has its lines to itself, so the source map holds as long as they stay as many.
    const lineEnds = code.slice(start, end).replace(/[^\n]/g, '');
    linked = linked.slice(0, start) + rewrite(declaration, source, sources) + lineEnds + linked.slice(end);
  }
  if (!map) return linked;
  const json = Buffer.from(quote({ version: 3, sources: [urlOf(source.file)], ...map }));
  return `${linked}\n//# sourceMappingURL=data:application/json;base64,${json.toString('base64')}`;
}

export const needsRequire = ({ file, kind }: Target, sources: Sources): boolean =>
  kind === 'own' ? !isEsModule(sources.byFile.get(file)!) : kind === 'commonjs';

function rewrite({ keyword, from, names }: Declaration, source: Source, sources: Sources): string {
  const target = from === undefined ? undefined : source.targets.get(from);
  const own = target?.kind === 'own' ? sources.byFile.get(target.file)! : undefined;
  if (own?.failure) throw fromFailure(own.failure);
  if (from !== undefined && !target && !isBuiltin(from) && !/^[a-z]+:/i.test(from)) {
    const error = Object.assign(new Error(`Cannot find module '${from}'`), { code: 'ERR_MODULE_NOT_FOUND' });
    throw errorAt(source.file, lineOf(from, source), error);
  }
  let url = target ? urlOf(target.file) : from;
  if (!names) return `export * from ${quote(url)};`;

  const mayBeType = ({ alias }: { alias: string }) =>
    keyword === 'export' ||
    source.emit.emitDecoratorMetadata ||
    listedExportsOf(source).some(({ name }) => name === alias);
  let kept = names;
  if (from === undefined) {
    kept = names.filter(({ name }) => isValue(name, source, sources, new Set()));
  } else if (target && needsRequire(target, sources)) {
    url = inline(`${requiring(target, source)}${exporting(names)}`);
  } else if (own) {
    kept = names.filter(({ name }) => exportsValue(name, own, sources, new Set()));
    const missing = names.find((entry) => !kept.includes(entry) && !mayBeType(entry));
    if (missing) {
      const error = new SyntaxError(`'${from}' exports no value named '${missing.name}'`);
      throw errorAt(source.file, lineOf(from, source), error);
    }
  } else if (names.some(mayBeType)) {
    url = inline(`import * as namespace from ${quote(url)};${exporting(names)}`);
  }

  const clause = url === undefined ? '' : ` from ${quote(url)}`;
  const whole = url?.startsWith('data:') && url !== from ? [] : kept.filter(({ name }) => name === '*');
  const alias = (name: string) => (keyword === 'import' ? name : quote(name));
  const list = kept.flatMap((entry) =>
    whole.includes(entry) ? [] : `${url === undefined ? entry.name : quote(entry.name)} as ${alias(entry.alias)}`,
  );
  const wholes = whole.map((entry) => `${keyword} * as ${alias(entry.alias)}${clause};`);
  return `${keyword} { ${list.join(', ')} }${clause};${wholes.join('')}`;
}

/** Code that makes `namespace` of a file that is loaded by `require`, as `tsc` does with `esModuleInterop`. */
function requiring({ file, kind }: Target, importer?: Source): string {
  const byNode = importer?.nodeInterop && kind !== 'own';
  const isMarked = byNode || isJson(file) ? 'false' : "value?.__esModule && 'default' in value";
  return (
    `const value = ${REQUIRE_FROM}(${quote(urlOf(importer?.file ?? file))})(${quote(file)});` +
    `const namespace = ${isMarked} ? value : ${REQUIRE_FROM}.namespaceOf(value);`
  );
}

function exporting(names: { name: string }[]): string {
  return [...new Set(names.map(({ name }) => name))]
    .map(
      (name, at) =>
        `const _${at} = namespace${name === '*' ? '' : `[${quote(name)}]`}; export { _${at} as ${quote(name)} };`,
    )
    .join('');
}

/** A module for `import()` of such a file. Its names cannot be known beforehand, but `import()` awaits its `then`. */
export const lazyFacade = (target: Target, importer?: Source): string =>
  `${requiring(target, importer)}export const then = (resolve) => resolve(namespace);`;

export const lazyFacadeUrl = (target: Target, importer: Source): string => inline(lazyFacade(target, importer));

const listedExportsOf = ({ transpiled }: Source) =>
  transpiled!.declarations.flatMap(({ keyword, from, names = [] }) =>
    keyword === 'export' && from === undefined ? names : [],
  );

/** Whether a name at the top level of a file is there at run time. */
function isValue(local: string, source: Source, sources: Sources, seen: Set<string>): boolean {
  for (const { keyword, from, names } of source.transpiled!.declarations) {
    const imported = keyword === 'import' && names!.find(({ alias }) => alias === local);
    if (imported) return hasValue(imported.name, source.targets.get(from!), sources, seen);
  }
  return true;
}

/** What we cannot look into is taken to have it. */
function hasValue(name: string, target: Target | undefined, sources: Sources, seen: Set<string>): boolean {
  return target?.kind !== 'own' || exportsValue(name, sources.byFile.get(target.file)!, sources, seen);
}

function exportsValue(name: string, source: Source, sources: Sources, seen: Set<string>): boolean {
  if (name === '*' || !isEsModule(source) || source.transpiled!.exported.includes(name)) return true;
  const key = `${name} ${source.file}`;
  if (seen.has(key)) return false;
  seen.add(key);
  return source.transpiled!.declarations.some(({ keyword, from, names }) => {
    if (keyword === 'import') return false;
    const inner = names ? names.find(({ alias }) => alias === name)?.name : name === 'default' ? undefined : name;
    if (inner === undefined) return false;
    return from === undefined
      ? isValue(inner, source, sources, seen)
      : hasValue(inner, source.targets.get(from), sources, seen);
  });
}

function lineOf(specifier: string, { text }: Source): number | undefined {
  const quoted = [`'${specifier}'`, `"${specifier}"`];
  return text.split('\n').findIndex((line) => quoted.some((each) => line.includes(each))) + 1 || undefined;
}
