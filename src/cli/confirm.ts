import { createInterface } from 'node:readline/promises';

export const canAsk = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** Asks until the answer is yes or no. Gives undefined if `signal` aborts or the input ends first. */
export async function askYesNo(question: string, signal?: AbortSignal): Promise<boolean | undefined> {
  // The terminal's own line editing is enough, and leaves Ctrl-C a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const prompt = () => process.stderr.write(`${question} [y/n] `);
  try {
    prompt();
    for await (const line of lines) {
      if (/^(y|yes|n|no)$/i.test(line.trim())) return /y/i.test(line);
      prompt();
    }
    process.stderr.write('\n');
    return undefined;
  } finally {
    lines.close();
  }
}
