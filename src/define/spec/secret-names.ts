// Shared by every copy of the package in the process, as its variables are.
const KEY = Symbol.for('tempodag.secretNames');

/** Every name that `secret()` has been given in this process, whichever DAG or function did so. */
export const secretNames = ((globalThis as { [KEY]?: Set<string> })[KEY] ??= new Set<string>());
