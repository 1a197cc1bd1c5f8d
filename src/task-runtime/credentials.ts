import { MIN_DISTINCT_LENGTH } from './mask.js';
import { holdsPassword, namesSecret } from './passwords.js';

/** The shell keeps the current folder in `PWD`, and its functions in `BASH_FUNC_*`. */
const OF_THE_SHELL = /^(PWD$|BASH_FUNC_)/;

/** The variables that plainly hold a credential, though no task need declare them, by name. */
export const inheritedCredentials = (): [string, string][] =>
  Object.entries(process.env).flatMap(([name, value = '']): [string, string][] =>
    value.length >= MIN_DISTINCT_LENGTH && !OF_THE_SHELL.test(name) && (namesSecret(name) || holdsPassword(value))
      ? [[name, value]]
      : [],
  );
