// Tasks share this process, and what one leaves behind must not fail another.
import { readdirSync } from 'node:fs';
import { getHeapStatistics } from 'node:v8';

const CHECK_EVERY_MS = 1000;
const MOST = {
  /** Of what the heap had free once the DAG files were loaded. */
  heapShare: 0.5,
  /** Such as buffers, which are outside the heap and its limit. */
  externalBytes: 1024 ** 3,
  /** The usual limit for a process is 1,024 or more. */
  files: 500,
  /** Of the time since the last check, with no job to spend it on. */
  busyShare: 0.25,
};

function measure() {
  const { used_heap_size: heap, heap_size_limit: heapLimit, external_memory: external } = getHeapStatistics();
  return { heap, heapLimit, external, files: openFiles() };
}

function openFiles(): number {
  try {
    return process.platform === 'win32' ? 0 : readdirSync('/dev/fd').length;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EMFILE' ? Infinity : 0;
  }
}

/** Calls `onLeak` if the process holds or does too much while it is idle. Tell the result when that changes. */
export function watchForLeaks(onLeak: () => void): (idle: boolean) => void {
  const start = measure();
  let timer: NodeJS.Timeout | undefined;

  function holdsTooMuch(): boolean {
    const { heap, heapLimit, external, files } = measure();
    return (
      heap - start.heap > MOST.heapShare * (heapLimit - start.heap) ||
      external - start.external > MOST.externalBytes ||
      files - start.files > MOST.files
    );
  }

  return (idle) => {
    clearInterval(timer);
    if (!idle) return;
    if (holdsTooMuch()) return onLeak();
    let [usage, at] = [process.cpuUsage(), performance.now()];
    let busyChecks = 0;
    timer = setInterval(() => {
      const busy = process.cpuUsage(usage).user / 1000 / (performance.now() - at) > MOST.busyShare;
      [usage, at] = [process.cpuUsage(), performance.now()];
      // One busy second may be the garbage collector's.
      busyChecks = busy ? busyChecks + 1 : 0;
      if (busyChecks > 2 || holdsTooMuch()) onLeak();
    }, CHECK_EVERY_MS).unref();
  };
}
