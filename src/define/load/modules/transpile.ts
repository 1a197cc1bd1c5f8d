import type { Options, ParserConfig, Program } from '@swc/core';
import { errorAt } from './failure.js';
import { swc } from './libraries.js';
import { REQUIRE_FROM } from './require-from.js';
import { callsIn, formatOf, outlineOf, type Format, type Outline } from './syntax.js';
import type { EmitOptions } from './tsconfig.js';

/** A file as JavaScript. */
export interface Transpiled extends Outline {
  format: Format;
  code: string;
  map?: SourceMap;
}

interface SourceMap {
  mappings: string;
  names: string[];
}

export const TYPESCRIPT = /\.([cm]?ts|tsx)$/i;

/** An ES module may use these too, since `tsc` would make CommonJS of it in many projects. */
const COMMONJS_NAMES = {
  __dirname: 'import.meta.dirname',
  __filename: 'import.meta.filename',
  require: `${REQUIRE_FROM}(import.meta.url)`,
  module: '({})',
};
const NO_OUTLINE: Outline = { declarations: [], requests: [], exported: [], reassigns: false };

/** `wanted` is the format to give. By default, it is the one that the file is written in. */
export function transpile(file: string, text: string, emit: EmitOptions, wanted?: Format): Transpiled {
  const typed = TYPESCRIPT.test(file);
  const hasJsx = /x$/i.test(file);
  const parser: ParserConfig = typed
    ? { syntax: 'typescript', tsx: hasJsx, decorators: true }
    : {
        syntax: 'ecmascript',
        jsx: hasJsx,
        decorators: true,
        explicitResourceManagement: true,
        ...{ allowReturnOutsideFunction: true },
      };
  try {
    const source = parse(text, parser);
    const format = wanted ?? formatOf(source);
    if (source.type === 'Script' && !typed && !hasJsx)
      return { ...NO_OUTLINE, format, code: text, requests: callsIn(source) };

    const { code, map } = swc().transformSync(text, optionsFor(parser, emit, format));
    const { mappings, names } = JSON.parse(map!) as SourceMap;
    // Only now are the imports of types gone.
    const output = parse(code, { syntax: 'ecmascript' });
    if (format === 'commonjs')
      return { ...NO_OUTLINE, format, code, map: { mappings, names }, requests: callsIn(output) };
    const outline = outlineOf(output, code);
    return { ...outline, format, code, map: { mappings, names }, requests: [...outline.requests, ...callsIn(source)] };
  } catch (error) {
    throw syntaxError(file, error);
  }
}

const parse = (text: string, parser: ParserConfig): Program =>
  swc().parseSync(text, { ...parser, target: 'esnext', ...{ isModule: 'unknown' } });

function optionsFor(parser: ParserConfig, emit: EmitOptions, format: Format): Options {
  const typed = parser.syntax === 'typescript';
  return {
    swcrc: false,
    configFile: false,
    sourceMaps: true,
    inputSourceMap: false,
    isModule: true,
    module: format === 'module' ? { type: 'es6' } : { type: 'commonjs', ignoreDynamic: true },
    jsc: {
      parser,
      // One target for every version of Node, since the text of a task's function counts in its DAG's version.
      target: 'es2022',
      keepClassNames: true,
      transform: {
        useDefineForClassFields: emit.useDefineForClassFields || !typed,
        verbatimModuleSyntax: emit.verbatimModuleSyntax,
        legacyDecorator: emit.experimentalDecorators,
        decoratorMetadata: emit.experimentalDecorators && emit.emitDecoratorMetadata,
        decoratorVersion: emit.experimentalDecorators ? undefined : '2023-11',
        react:
          emit.jsx === 'react' || emit.jsxFactory
            ? {
                runtime: 'classic',
                pragma: emit.jsxFactory,
                pragmaFrag: emit.jsxFragmentFactory,
                throwIfNamespace: false,
              }
            : { runtime: 'automatic', importSource: emit.jsxImportSource, throwIfNamespace: false },
        optimizer: format === 'module' ? { simplify: false, globals: { envs: [], vars: COMMONJS_NAMES } } : undefined,
      },
    },
  };
}

/** The compiler reports in a drawing, which marks the faulty line with `^` or `-` on the one below. */
function syntaxError(file: string, error: unknown): Error {
  const report = error instanceof Error ? error.message : String(error);
  const message = /^\s*[x×] (.+)/m.exec(report)?.[1] ?? report.split('\n')[0]!;
  const line = /^ *(\d+) \|.*\n *:.*\^/m.exec(report)?.[1] ?? /-\[(\d+):/.exec(report)?.[1];
  return errorAt(file, line === undefined ? undefined : Number(line), new SyntaxError(message));
}
