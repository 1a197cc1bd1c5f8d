import { randomUUID } from 'node:crypto';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';

/** Writes under another name and then renames, so that a sensor never finds half a file. */
export function deliver(path: string, content: unknown): void {
  const partial = `${path}.${randomUUID()}.partial`;
  writeFileSync(partial, JSON.stringify(content));
  renameSync(partial, path);
}

export const readDelivery = <Content>(path: string): Content => JSON.parse(readFileSync(path, 'utf8'));
