import { AsyncLocalStorage } from 'node:async_hooks';
import { stripVTControlCharacters } from 'node:util';
import type { TestProject } from '../support/project.js';

const outputs = new AsyncLocalStorage<{ stdout: string; stderr: string }>();
for (const name of ['stdout', 'stderr'] as const) {
  const write = process[name].write.bind(process[name]);
  process[name].write = (text, ...rest) => {
    const output = outputs.getStore();
    if (!output) return write(text, ...rest);
    output[name] += stripVTControlCharacters(String(text));
    rest.find((argument) => typeof argument === 'function')?.();
    return true;
  };
}
// It takes hold of both streams as it loads.
const { execute } = await import('../../src/cli/execute.js');

/**
 * A project's `cli` and `json`, without the second that a process takes to start. Give any PATH in full. Commands that start servers, or that
 * report a failure without throwing, need a process of their own.
 */
export function inProcess({ clientOptions }: TestProject) {
  const flags = Object.entries(clientOptions).flatMap(([name, value]) => (value ? [`--${name}`, value] : []));
  async function cli(...args: string[]) {
    const output = { stdout: '', stderr: '' };
    const code = await outputs.run(output, () => execute([...flags, ...args]));
    if (process.exitCode) throw new Error(`tempodag ${args.join(' ')} set an exit status:\n${output.stderr}`);
    return { code: code ?? 0, ...output };
  }
  async function json(...args: string[]) {
    const { code, stdout, stderr } = await cli(...args, '--json');
    if (code !== 0) throw new Error(`tempodag ${args.join(' ')} exited ${code}:\n${stderr}`);
    return JSON.parse(stdout);
  }
  return { cli, json };
}
