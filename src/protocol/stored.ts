import { TempodagError } from '../base/errors.js';

/** Makes a reader of stored state refuse, and name, a value that tempodag cannot have written. */
export function refusingDamage<Stored, Read>(what: string, read: (stored: Stored) => Read): (stored: Stored) => Read {
  return (stored) => {
    try {
      const { format = 1 } = stored as { format?: unknown };
      if (!Number.isInteger(format) || (format as number) < 1) throw new RangeError('It has no valid format.');
      return read(stored);
    } catch (cause) {
      if (cause instanceof TempodagError) throw cause;
      const message = `${what} is damaged, or was not written by tempodag, and cannot be read: ${String(cause).slice(0, 200)}`;
      throw new TempodagError('bad_input', message, { cause });
    }
  };
}
