import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Context } from '../define/spec/context.js';
import type { DbtCall } from '../define/spec/dbt-call.js';
import type { Task } from '../define/spec/handles.js';
import { isSecret } from '../define/spec/resources.js';
import { keepParseFile, lendParseFile } from './dbt-parse-file.js';
import { type DbtResult, judgeResults } from './dbt-results.js';
import type { Execution } from './execution.js';
import { describeExit, runProgram } from './program.js';
import { FinalRejection, Rejection } from './rejection.js';
import { variablesOf } from './variables.js';

const IN_VENV = ['.venv/bin/dbt', '.venv/Scripts/dbt.exe'];
const LOCKED = /Could not set lock on file/;
const LOCKED_HINT = "DuckDB takes one writer at a time, so give these tasks pool('duckdb', 1).";

const refuse = (message: string) =>
  new Rejection(LOCKED.test(message) ? `${message}\n${LOCKED_HINT}` : message, { name: 'DbtError' });

function executableOf({ executable, folder }: DbtCall, root: string): string {
  if (executable) return /[/\\]/.test(executable) ? resolve(root, executable) : executable;
  return [folder, root].flatMap((from) => IN_VENV.map((path) => join(from, path))).find(existsSync) ?? 'dbt';
}

async function varsOf({ vars }: DbtCall, context: Context): Promise<string> {
  const { start, end } = context.interval;
  const given = typeof vars === 'function' ? await vars(context) : vars;
  if (Object.values(given ?? {}).some(isSecret)) {
    throw new FinalRejection("Other users can see dbt's vars. Give a secret in `env`, and read it with env_var().");
  }
  return JSON.stringify({ interval_start: start.toUTC().toISO(), interval_end: end.toUTC().toISO(), ...given });
}

/** dbt reads these as UTC, and takes no zone. A run with no interval leaves the choice of batches to dbt. */
function eventTimeOf({ hasEventTime }: DbtCall, { interval: { start, end } }: Context): string[] {
  if (!hasEventTime || +start === +end) return [];
  const [from, to] = [start, end].map((time) => time.toUTC().toISO().slice(0, 19));
  return ['--event-time-start', from!, '--event-time-end', to!];
}

export async function runDbt(task: Task, context: Context, execution: Execution): Promise<undefined> {
  const call = task.options.dbt!;
  const executable = executableOf(call, execution.host.root);
  const settings = [...call.flags, '--vars', await varsOf(call, context)];
  const env = { PYTHONUNBUFFERED: '1', ...(await variablesOf(task, context, execution)) };
  // Calls that shared a folder would overwrite each other's results.
  const target = await mkdtemp(join(tmpdir(), 'tempodag-dbt-'));
  try {
    const parseKey = JSON.stringify([executable, call.folder, settings]);
    await lendParseFile(parseKey, target);
    const exit = await runProgram(execution, {
      command: [
        ...[executable, 'build', '--no-use-colors', '--write-json', '--target-path', target, '--log-path', target],
        ...[...settings, ...eventTimeOf(call, context), '--indirect-selection', 'empty'],
        ...['--select', ...call.nodes.map(({ selector }) => selector)],
      ],
      env,
      cwd: call.folder,
      // Only this has dbt cancel its queries in the warehouse.
      stopSignal: 'SIGINT',
    }).catch((error: NodeJS.ErrnoException) => {
      const cause = error.code === 'ENOENT' ? 'this worker has no such program' : error.message;
      throw refuse(
        `"${executable}" cannot start: ${cause}. Install dbt in the project's .venv, or give \`executable\`.`,
      );
    });
    await keepParseFile(parseKey, target).catch(() => {});

    const failure = () => refuse(`dbt ${describeExit({ ...exit, stderr: exit.stderr || exit.stdout })}`);
    const text = await readFile(join(target, 'run_results.json'), 'utf8').catch(() => Promise.reject(failure()));
    const { errors, warnings, queries, rowsAffected } = judgeResults(
      call,
      (JSON.parse(text) as { results: DbtResult[] }).results,
    );
    for (const query of queries) context.log(query);
    for (const warning of warnings) context.warn(warning);
    if (rowsAffected !== undefined) context.metric('rows_affected', rowsAffected);
    // Status 2 is an error outside any node, such as a failed connection.
    if (errors.length > 0 && exit.code !== 2) throw refuse(errors.join('\n'));
    if (exit.code !== 0) throw failure();
    return undefined;
  } finally {
    await rm(target, { recursive: true, force: true });
  }
}
