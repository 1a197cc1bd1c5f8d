import { execa } from 'execa';

const SAMPLE_MS = 500;

/** The resident memory of a process and its descendants, in MB. What they share counts once for each. */
export async function treeMemory(root: number): Promise<number> {
  const { stdout } = await execa('ps', ['-eo', 'pid=,ppid=,rss='], { lines: true });
  const rows = stdout.map((line) => line.trim().split(/\s+/).map(Number) as [number, number, number]);
  const tree = new Set([root]);
  for (const member of tree) for (const [pid, parent] of rows) if (parent === member) tree.add(pid);
  return rows.reduce((sum, [pid, , kilobytes]) => sum + (tree.has(pid) ? kilobytes : 0), 0) / 1024;
}

export async function withPeakMemory(root: number, time: () => Promise<number>) {
  const samples: Promise<number>[] = [];
  const timer = setInterval(() => samples.push(treeMemory(root)), SAMPLE_MS);
  const seconds = await time().finally(() => clearInterval(timer));
  return { seconds, megabytes: Math.max(...(await Promise.all([...samples, treeMemory(root)]))) };
}
