import { writeSync } from 'node:fs';
import { REPORT_FD, type Report } from './messages.js';

/** The real `process.exit`, from before it is replaced. */
export const exit = process.exit.bind(process);

let unsent = '';

function flush(): void {
  const data = Buffer.from(unsent);
  unsent = '';
  try {
    for (let sent = 0; sent < data.length;) sent += writeSync(REPORT_FD, data, sent);
  } catch {
    // The worker is gone.
    exit(1);
  }
}

/** Has reached the worker's pipe when this returns. */
export function report(message: Report): void {
  unsent += `${JSON.stringify(message)}\n`;
  flush();
}

/** Shares a write with whatever is reported next. */
export function reportSoon(message: Report): void {
  if (unsent === '') process.nextTick(flush);
  unsent += `${JSON.stringify(message)}\n`;
}
