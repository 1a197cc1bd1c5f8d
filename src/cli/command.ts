import type { Command } from 'commander';
import type { TempodagClient } from '../client/types/index.js';
import type { ClientOptions } from '../protocol/client-options.js';
import type { Author } from '../protocol/history.js';
import { withNulls } from './arguments.js';

/** The flags that every command accepts, and the author of those that change something. */
export interface Globals extends ClientOptions, Author {
  json?: boolean;
}

export const DEFAULT_PATH = 'dags';
export const PATH_HELP = 'a DAG file, or a folder of them';
export const TASK_HELP = 'a task id, or an item of a mapped task such as match[acme]';
export const DAG_HELP = "a deployed DAG's id";
export const DATE_HELP = `a logical date in the DAG's zone (2024-10-01, 2024-10-01 02:00, ISO 8601), or latest`;

export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.map((line) => `  tempodag ${line}`).join('\n')}`;
}

/** An action that is given the command's flags, global ones included, and then its arguments. */
export function local<Flags, Args extends unknown[]>(act: (flags: Flags & Globals, ...args: Args) => unknown) {
  return async function (this: Command): Promise<void> {
    await act(withNulls(this.optsWithGlobals<Flags & Globals>()), ...(this.processedArgs as Args));
  };
}

/** The same, with a client before the flags. */
export function connected<Flags, Args extends unknown[]>(
  act: (client: TempodagClient, flags: Flags & Globals, ...args: Args) => Promise<void>,
) {
  return local<Flags, Args>((flags, ...args) => withClient(flags, (client) => act(client, flags, ...args)));
}

export async function withClient<Result>(
  { address, namespace, profile, project, store, by, note }: ClientOptions & Author,
  use: (client: TempodagClient) => Promise<Result>,
): Promise<Result> {
  // Loaded here, so that the commands that need no server start quickly.
  const { connect } = await import('../client/index.js');
  const client = await connect({ address, namespace, profile, project, store });
  try {
    return await use(client.withAuthor({ by, note }));
  } finally {
    await client.close();
  }
}
