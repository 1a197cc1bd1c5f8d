import { readdirSync, readFileSync } from 'node:fs';
import { packagePath } from '../../src/base/package-path.js';

export interface Page {
  /** From the package's root. */
  path: string;
  text: string;
}

const FENCE = /^( *)```(\w*).*\n([^]*?)^\1```$/gm;

export const readPage = (path: string): Page => ({ path, text: readFileSync(packagePath(path), 'utf8') });

export const PAGES = ['README.md', ...readdirSync(packagePath('docs')).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map(readPage);

/** The fenced blocks in these languages. `line` is that of the opening fence, from 1. */
export function blocksOf({ text }: Page, ...languages: string[]) {
  return [...text.matchAll(FENCE)]
    .filter((match) => languages.includes(match[2]))
    .map((match) => ({ code: match[3], line: text.slice(0, match.index).split('\n').length }));
}

/** A block that begins with a comment such as `// dags/orders.ts` is that file, and others on its page may import it. */
export const fileNameOf = (code: string) => code.match(/^\/\/ ([\w/.-]+\.ts)\n/)?.[1];

export const proseOf = ({ text }: Page) => text.replace(FENCE, '');
