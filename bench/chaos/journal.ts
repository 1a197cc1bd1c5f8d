import { readFileSync } from 'node:fs';
import type { Execution } from './evidence.js';

/** Follows the file in which tasks write down their starts and ends. */
export class Journal {
  private readonly byId = new Map<string, Execution>();
  private offset = 0;
  /** When it last grew. */
  grewAt = Date.now();

  constructor(private readonly file: string) {}

  /** Every execution so far, oldest first. */
  read(): Execution[] {
    const bytes = readFileSync(this.file);
    const end = bytes.lastIndexOf('\n') + 1;
    for (const line of bytes.toString('utf8', this.offset, end).split('\n').slice(0, -1)) {
      const fields = JSON.parse(line) as Execution;
      this.byId.set(fields.id, { ...this.byId.get(fields.id), ...fields });
      this.grewAt = Date.now();
    }
    this.offset = end;
    return [...this.byId.values()];
  }
}
