import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { packagePath } from './package-path.js';

/** Whether a process can lead a session of its own, through `detached`. On Windows that would open a console. */
export const HAS_SESSIONS = process.platform !== 'win32';

/** On Linux, the leader's descendants and all else in its session: programs such as `timeout` leave its group. */
function relativesOf(leader: number): number[] {
  if (process.platform !== 'linux') return [];
  const found = new Set([leader]);
  const children = new Map<number, number[]>();
  for (const pid of readdirSync('/proc').map(Number).filter(Number.isInteger)) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
      const [, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 4);
      if (Number(session) === leader) found.add(pid);
      if (!children.has(Number(parent))) children.set(Number(parent), []);
      children.get(Number(parent))!.push(pid);
    } catch {
      // It has just ended.
    }
  }
  for (const pid of found) for (const child of children.get(pid) ?? []) found.add(child);
  // The group's signal reaches the leader, and a guard must outlive what it guards.
  return [...found].filter((pid) => pid !== leader && pid !== process.pid);
}

/**
 * Signals a process that was started `detached`, and all that it has started. Returns the latter: once their parents
 * have ended they can no longer be found, so pass them as `known` with a second signal.
 */
export function signalTree(leader: number, signal: NodeJS.Signals, known: number[] = []): number[] {
  if (!HAS_SESSIONS) {
    spawnSync('taskkill', ['/pid', String(leader), '/t', '/f']);
    return [];
  }
  const relatives = [...new Set([...known, ...relativesOf(leader)])];
  // On Linux the relatives include the group, and a second SIGTERM would cut a clean-up short.
  for (const target of [process.platform === 'linux' && signal !== 'SIGKILL' ? leader : -leader, ...relatives]) {
    try {
      process.kill(target, signal);
    } catch {
      // It has ended already.
    }
  }
  return relatives;
}

/**
 * Kills the tree of `leader` if this process dies, however it does, before calling the function that this returns.
 * The guard is a shell that waits on a pipe, which costs far less than a Node process.
 */
export function guardTree(leader: number): () => void {
  if (!HAS_SESSIONS) return () => {};
  const killer = [process.execPath, packagePath('dist/src/base/kill-tree.js'), String(leader)];
  const guard = spawn('/bin/sh', ['-c', 'read -r _ || exec "$@"', 'tempodag-guard', ...killer], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { ...process.env, NODE_OPTIONS: '' },
    detached: true,
  });
  // An image with no shell goes without a guard.
  guard.on('error', () => {});
  guard.stdin?.on('error', () => {});
  return () => void guard.stdin?.end('\n');
}
