import { fork } from 'node:child_process';
import { resolve } from 'node:path';
import { TempodagError, type ErrorCode } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import { packagePath } from '../../base/package-path.js';
import type { Fault } from '../../protocol/fault.js';
import type { Plan } from '../../protocol/plan.js';
import { findModules } from './files.js';
import type { OutputToCheck } from './stored-outputs.js';

const PIPE_GRACE_MS = 200;

export interface LoadedDag {
  file: string;
  plan: Plan;
}

/** What a file or folder holds, with no code. Faults between DAGs are left to `checkSystem`. */
export interface Loaded<Entry = LoadedDag> {
  /** Only those without faults. */
  dags: Entry[];
  faults: Fault[];
  /** The user's files that went into them, as absolute paths: what to watch for edits. */
  sources: string[];
  /** The `files` of each DAG, which may match more files later. */
  globs: string[][];
  /** What is wrong with the params that were given to be checked. */
  paramFaults?: string[];
  /** Which of the outputs that were given to be checked break their schemas. */
  reshaped?: boolean[];
}

/** Only code can check them. They are for the DAG that is named, or else the first. */
export interface ParamsToCheck {
  dagId?: string;
  params?: Json;
}

export interface LoadRequest {
  path: string;
  check?: ParamsToCheck;
  outputs?: OutputToCheck[];
}

export type LoadAnswer = { loaded: Loaded } | { code: ErrorCode; message: string };

/** Loads the DAG files in a new process. So each call sees them as they are now, and none of their code runs here. */
export async function loadDags(path: string, check?: ParamsToCheck, outputs?: OutputToCheck[]): Promise<Loaded> {
  // So that a wrong path is refused in the caller's spelling.
  findModules(path);
  const child = fork(packagePath('dist/src/define/load/main.js'), [], {
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    execArgv: [],
  });
  // A failure to send means that it has died, which its exit tells.
  child.send({ path: resolve(path), check, outputs } satisfies LoadRequest, () => {});
  const pipes = (['stdout', 'stderr'] as const).map((name) =>
    child[name]!.on('data', (chunk: Buffer) => process[name].write(chunk)),
  );
  const answer = await new Promise<LoadAnswer>((settle, fail) => {
    let received: LoadAnswer | undefined;
    child.on('error', fail).on('message', (message: { tempodag?: LoadAnswer } | null) => {
      received ??= message?.tempodag;
    });
    // A program that a file started may hold the pipes open.
    child.once('exit', () => setTimeout(() => pipes.forEach((pipe) => pipe.destroy()), PIPE_GRACE_MS).unref());
    child.once('close', (status, signal) => {
      const ending = signal ? `was killed by ${signal}` : `exited with status ${status}`;
      const message = `The process that loads the DAG files ${ending}. Look at the code that runs when they are imported.`;
      settle(received ?? { code: 'bad_input', message });
    });
  });
  if ('loaded' in answer) return answer.loaded;
  throw new TempodagError(answer.code, answer.message);
}
