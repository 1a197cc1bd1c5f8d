const CALL = /(?<![\w$.])secret\(\s*(['"`])(\w+)\1\s*\)/g;
const COMMENT = /^[ \t]*\/\*[^]*?\*\/|(?:^|[ \t])\/\/.*/gm;

/** The secrets that a file names. A call inside a function may come only after another task has printed the value. */
export const secretsNamedIn = (source: string): string[] =>
  Array.from(source.replace(COMMENT, '').matchAll(CALL), ([, , name]) => name!);
