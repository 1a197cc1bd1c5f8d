import { spawnSync } from 'node:child_process';

/** A process that has ended but that nobody has reaped, as happens in a container, is not running. */
export function isRunning(pid: number) {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}
