// dbt's selection syntax, read against the manifest. Asking dbt would add seconds to every load of the DAG files.
import { posix } from 'node:path';
import { type GraphNode, reach } from './graph.js';
import { type DbtNode, isTest, nameOf, refuse, withSlashes } from './manifest.js';

const CRITERION = /^(@)?(?:(\d*)(\+))?(?:([\w.]+):)?(.+?)(?:(\+)(\d*))?$/;

type Matcher = (node: DbtNode) => boolean;

/** Python's `fnmatch`, whose `*` also crosses dots and slashes. */
function wildcard(pattern: string): RegExp {
  const source = pattern
    .replace(/[.+^${}()|\\]/g, '\\$&')
    .replaceAll('*', '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source.replaceAll('[!', '[^')}$`);
}

function byName(value: string): Matcher {
  const [whole, start] = [wildcard(value), /[*?[]/.test(value) ? undefined : `${value}.`];
  return (node) => {
    if (node.resource_type === 'source') return false;
    const versioned = node.version == null ? [] : [nameOf(node), `${node.name}.v${node.version}`];
    const dotted = [node.fqn.join('.'), node.fqn.slice(1).join('.')];
    return (
      [node.name, ...versioned, ...dotted].some((name) => whole.test(name)) ||
      (start !== undefined && dotted.some((name) => name.startsWith(start)))
    );
  };
}

function byPath(value: string): Matcher {
  const pattern = wildcard(posix.normalize(withSlashes(value)).replace(/\/$/, ''));
  const isWithin = (path: string): boolean =>
    pattern.test(path) || (path.includes('/') && isWithin(posix.dirname(path)));
  return ({ original_file_path: path, patch_path: patch }) =>
    isWithin(withSlashes(path)) || pattern.test(withSlashes(patch?.split('://')[1] ?? ''));
}

function matcherOf(given: string | undefined, value: string): Matcher {
  const method = given ?? (/[/\\]/.test(value) ? 'path' : /\.(sql|py|csv)$/i.test(value) ? 'file' : 'fqn');
  const pattern = wildcard(value);
  const among = (values: unknown) => [values].flat().some((one) => one != null && pattern.test(String(one)));
  if (method === 'fqn') return byName(value);
  if (method === 'path') return byPath(value);
  if (method === 'tag') return ({ tags }) => among(tags);
  if (method === 'package') return ({ package_name: name }) => among(name);
  if (method === 'resource_type') return ({ resource_type: type }) => among(type);
  if (method === 'group') return ({ config }) => among(config?.group);
  if (method === 'file') {
    return ({ original_file_path: path }) => {
      const { base, name } = posix.parse(withSlashes(path));
      return among([base, name]);
    };
  }
  if (method === 'source') {
    return ({ source_name: source, name, package_name: from }) =>
      source !== undefined && among([source, `${source}.${name}`, `${from}.${source}.${name}`]);
  }
  if (method.startsWith('config.')) {
    const keys = method.split('.');
    return (node) => among(keys.reduce<unknown>((inner, key) => Reflect.get(Object(inner) as object, key), node));
  }
  const known = 'a name, tag, path, file, package, resource_type, group, source or config.<key>';
  throw refuse(`dbt() cannot select by "${method}:". Select by ${known}.`);
}

function selectOne(graph: GraphNode[], criterion: string): Set<GraphNode> {
  const [, around, above, up, method, value, down, below] = CRITERION.exec(criterion) ?? [];
  const matches = value === undefined ? () => false : matcherOf(method, value);
  const own = graph.filter(({ node }) => matches(node));
  // dbt itself would only warn, and succeed with nothing done.
  if (own.length === 0)
    throw refuse(`"${criterion}" matches nothing in the dbt project. Try it with \`dbt ls --select\`.`);
  const chosen = around
    ? reach(reach(own, 'children'), 'parents')
    : new Set([
        ...reach(own, 'parents', up ? Number(above || Infinity) : 0),
        ...reach(own, 'children', down ? Number(below || Infinity) : 0),
      ]);
  // As in dbt, a test comes with any of its parents.
  for (const { children } of chosen) for (const child of children) if (isTest(child.node)) chosen.add(child);
  return chosen;
}

/** Spaces join criteria with "or", and commas with "and". */
export function select(graph: GraphNode[], selector: string | readonly string[]): Set<GraphNode> {
  const terms = [selector].flat().flatMap((text) =>
    text
      .trim()
      .replace(/\s*,\s*/g, ',')
      .split(/\s+/),
  );
  return new Set(
    terms.flatMap((term) => {
      const [first, ...others] = term.split(',').map((criterion) => selectOne(graph, criterion));
      return [...first!].filter((one) => others.every((set) => set.has(one)));
    }),
  );
}
