import type { StandardSchemaV1 } from '@standard-schema/spec';

/** A path as code would write it, such as `output.rows[3].id`. */
export function formatPath(root: string, path: readonly PropertyKey[]): string {
  const step = (key: PropertyKey) => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  };
  return root + path.map(step).join('');
}

/** What a schema found wrong with the value called `root`, after the path to it. */
export function formatIssue(root: string, { path = [], message }: StandardSchemaV1.Issue): string {
  const keys = Array.from(path, (segment) => (typeof segment === 'object' ? segment.key : segment));
  return `${formatPath(root, keys)}: ${message}`;
}
