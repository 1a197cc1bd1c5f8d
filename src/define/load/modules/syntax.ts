// What the loader needs to know of a file, read from its syntax tree.
import type { ModuleItem, Program } from '@swc/core';

export type Format = 'module' | 'commonjs';

/** An `import`, or an `export` of a list of names or of `*`. */
export interface Declaration {
  keyword: 'import' | 'export';
  from?: string;
  /** As in `name as alias`. The name `*` is the whole namespace. `export *` has none. */
  names?: { name: string; alias: string }[];
  /** Its place in the code. */
  start: number;
  end: number;
}

/** A specifier that is written out in a file. `lazy` is for `import()`. */
export interface Request {
  specifier: string;
  by: 'import' | 'lazy' | 'require';
}

export interface Outline {
  declarations: Declaration[];
  requests: Request[];
  /** The names that it exports where it defines them. */
  exported: string[];
  /** Whether it has an `export let` or the like, whose importers must see later assignments. */
  reassigns: boolean;
}

/** The syntax tree, loosely, as most of it is only walked through. */
interface Node {
  type?: string;
  value?: string;
  [child: string]: unknown;
}

function* nodesIn(root: unknown): Generator<Node> {
  for (const pending = [root]; pending.length > 0;) {
    const node = pending.pop();
    if (typeof node !== 'object' || node === null) continue;
    yield node as Node;
    const children = Object.values(node);
    while (children.length > 0) pending.push(children.pop());
  }
}

/** Such as `module.exports`, for a name or a chain of them. */
function nameOf({ type, value = '', object, property }: Node = {}): string {
  if (type === 'MemberExpression') return `${nameOf(object as Node)}.${nameOf(property as Node)}`;
  return type === 'Identifier' ? value : (type ?? '');
}

/** By how the file is written, whatever its name or its package's `type`. */
export function formatOf({ type, body }: Program): Format {
  const isCommonJs = (item: ModuleItem) =>
    item.type === 'TsExportAssignment' ||
    (item.type === 'TsImportEqualsDeclaration' &&
      item.moduleRef.type === 'TsExternalModuleReference' &&
      !item.isTypeOnly) ||
    (item.type === 'ExpressionStatement' &&
      item.expression.type === 'AssignmentExpression' &&
      /^(module\.exports$|(module\.)?exports\.)/.test(nameOf(item.expression.left as unknown as Node)));
  return type === 'Script' || body.some(isCommonJs) ? 'commonjs' : 'module';
}

/** The specifiers in calls of `import` and `require`. */
export function callsIn(program: Program): Request[] {
  const requests: Request[] = [];
  for (const node of nodesIn(program)) {
    if (node.type !== 'CallExpression') continue;
    const by = ({ Import: 'lazy', require: 'require' } as const)[nameOf(node.callee as Node) as 'Import' | 'require'];
    const specifier = textOf((node.arguments as { expression: Node }[])[0]?.expression);
    if (typeof by === 'string' && specifier !== undefined) requests.push({ specifier, by });
  }
  return requests;
}

function textOf(node: Node | undefined): string | undefined {
  if (node?.type === 'StringLiteral') return node.value;
  const pieces = node?.type === 'TemplateLiteral' ? (node.quasis as { cooked: string }[]) : [];
  return pieces.length === 1 ? pieces[0]!.cooked : undefined;
}

/** The imports and exports of an ES module, given the tree of its `code`. */
export function outlineOf(program: Program, code: string): Outline {
  const outline: Outline = { declarations: [], requests: [], exported: [], reassigns: false };
  const bytes = Buffer.from(code);
  // The parser counts bytes, from 1.
  const placeOf = (position: number) =>
    bytes.length === code.length ? position - 1 : bytes.toString('utf8', 0, position - 1).length;
  const variables = new Set<string>();
  for (const item of program.body as ModuleItem[]) {
    const declaration = declarationOf(item);
    if (declaration && 'span' in item) {
      outline.declarations.push({ ...declaration, start: placeOf(item.span.start), end: placeOf(item.span.end) });
      if (declaration.from !== undefined) outline.requests.push({ specifier: declaration.from, by: 'import' });
    }
    if (item.type.startsWith('ExportDefault')) outline.exported.push('default');
    const defined = item.type === 'ExportDeclaration' ? item.declaration : item;
    const names =
      defined.type === 'VariableDeclaration'
        ? [...nodesIn(defined.declarations.map(({ id }) => id))].flatMap(({ type, value }) =>
            type === 'Identifier' ? value! : [],
          )
        : 'identifier' in defined
          ? [defined.identifier.value]
          : [];
    if (defined !== item) outline.exported.push(...names);
    if (defined.type === 'VariableDeclaration' && defined.kind !== 'const')
      for (const name of names) variables.add(name);
  }
  const listed = outline.declarations.flatMap(({ keyword, from, names = [] }) =>
    keyword === 'export' && !from ? names : [],
  );
  outline.reassigns = [...outline.exported, ...listed.map(({ name }) => name)].some((name) => variables.has(name));
  return outline;
}

function declarationOf(item: ModuleItem): Omit<Declaration, 'start' | 'end'> | undefined {
  switch (item.type) {
    case 'ImportDeclaration': {
      const names = item.specifiers.map((specifier) => ({
        name:
          specifier.type === 'ImportSpecifier'
            ? (specifier.imported ?? specifier.local).value
            : specifier.type === 'ImportDefaultSpecifier'
              ? 'default'
              : '*',
        alias: specifier.local.value,
      }));
      return { keyword: 'import', from: item.source.value, names };
    }
    case 'ExportNamedDeclaration': {
      const names = item.specifiers.map((specifier) =>
        specifier.type === 'ExportSpecifier'
          ? { name: specifier.orig.value, alias: (specifier.exported ?? specifier.orig).value }
          : { name: '*', alias: ('name' in specifier ? specifier.name : specifier.exported).value },
      );
      return { keyword: 'export', from: item.source?.value, names };
    }
    case 'ExportAllDeclaration':
      return { keyword: 'export', from: item.source.value };
    default:
      return undefined;
  }
}
