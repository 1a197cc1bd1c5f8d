import { spawn, type ChildProcess } from 'node:child_process';

const WATCHDOG = `process.stdin.resume().on('close', () => process.kill(Number(process.argv[1]), 'SIGKILL'))`;

/**
 * Ends `child` when this process ends, however it does. No handler runs on SIGKILL, but the system closes our pipes,
 * so a watchdog waits on the other end of one.
 */
export function tether(child: ChildProcess): void {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  const watchdog = spawn(process.execPath, ['-e', WATCHDOG, String(child.pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { ...process.env, NODE_OPTIONS: '' },
    detached: true,
    windowsHide: true,
  });
  child.once('exit', () => watchdog.kill('SIGKILL'));
}
