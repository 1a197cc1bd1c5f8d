/** The file or module, and the function, of `path.py:name` or `module:name`. Undefined if it is neither. */
export function splitCall(call: string): [source: string, name: string] | undefined {
  const [, source, name] = /^\s*(.+\.py|[\p{ID_Continue}.]+)\s*:\s*(\p{ID_Continue}+)\s*$/u.exec(call) ?? [];
  return source && name ? [source.replaceAll('\\', '/'), name] : undefined;
}
