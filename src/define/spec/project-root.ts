import { findProject } from '../../base/project.js';

// On the global object, since a DAG file may import another copy of the package than the one that loads it.
const KEY = Symbol.for('tempodag.projectRoot');

export const setProjectRoot = (root: string): void => void Reflect.set(globalThis, KEY, root);

/** The project of the DAG files that are being loaded. In a test, that of the current folder. */
export const projectRoot = (): string =>
  (Reflect.get(globalThis, KEY) as string | undefined) ?? findProject(process.cwd()).root;
