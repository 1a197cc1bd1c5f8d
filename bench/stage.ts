// A user's project in a scratch folder, with a real server, for the scripts in this folder. It runs `dist`.
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execaNode } from 'execa';
import { connect } from '../src/client/index.js';
import { packagePath } from '../src/base/package-path.js';
import { guardTree } from '../src/base/process-tree.js';
import { freePort } from '../test/support/ports.js';
import { startServer, type ServerOptions } from '../src/server/server.js';

export const CLI = packagePath('dist/src/cli/main.js');
export const PROJECT = 'bench';

export type Stage = Awaited<ReturnType<typeof openStage>>;
export type Started = Awaited<ReturnType<Stage['start']>>;

/** Gives `use` a stage that holds `files` (text by relative path), and then ends all that was started on it. */
export async function onStage<T>(
  files: Record<string, string>,
  use: (stage: Stage) => Promise<T>,
  serverOptions: ServerOptions = {},
): Promise<T> {
  const undo: (() => unknown)[] = [];
  try {
    return await use(await openStage(files, serverOptions, (step) => void undo.push(step)));
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

async function openStage(files: Record<string, string>, options: ServerOptions, atEnd: (step: () => unknown) => void) {
  const dir = await mkdtemp(join(tmpdir(), 'tempodag-bench-'));
  atEnd(() => rm(dir, { recursive: true, force: true, maxRetries: 5 }));
  const manifest = JSON.stringify({ name: PROJECT, type: 'module' });
  for (const [path, text] of Object.entries({ 'package.json': manifest, ...files })) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), text);
  }
  await mkdir(join(dir, 'node_modules'), { recursive: true });
  await symlink(packagePath(), join(dir, 'node_modules/tempodag'));

  const settings = { port: await freePort(), dataDir: join(dir, 'temporal'), ...options };
  let server = await startServer(settings);
  atEnd(() => server.stop());
  const { address } = server;
  const store = join(dir, 'store');
  const clientOptions = { address, store, project: PROJECT };
  const client = await connect(clientOptions);
  atEnd(() => client.close());

  /** Starts a Node script in the project, and resolves once it has printed `ready`. */
  async function startScript(script: string, args: string[] = []) {
    const env = { TEMPORAL_ADDRESS: address, TEMPODAG_STORE: store };
    const child = execaNode(script, args, {
      cwd: dir,
      env,
      stderr: 'inherit',
      ipc: false,
      reject: false,
      detached: true,
      forceKillAfterDelay: false,
    });
    child.once('exit', guardTree(child.pid!));
    const kill = async (signal: NodeJS.Signals = 'SIGKILL') => void (child.kill(signal), await child);
    atEnd(kill);
    await new Promise<void>((resolve, reject) => {
      child.stdout.on('data', (text) => /^ready/m.test(String(text)) && resolve());
      void child.then(() => reject(new Error(`${[script, ...args].join(' ')} ended early.`)));
    });
    const ended = child.then(({ signal, exitCode }) => signal ?? `status ${exitCode}`);
    return { pid: child.pid!, kill, ended };
  }

  return {
    dir,
    address,
    client,
    clientOptions,
    atEnd,
    startScript,
    /** Starts `tempodag ...`, and resolves once it has printed `ready`. */
    start: (...args: string[]) => startScript(CLI, args),
    serverPid: () => server.pid,
    /** Kills the server, and starts it again on the same port and data. */
    async restartServer(): Promise<void> {
      await server.stop();
      server = await startServer(settings);
    },
    async untilSucceeded(runs: number): Promise<void> {
      while ((await client.runs({ state: 'success' })).length < runs) await sleep(2000);
    },
    /** Deploys the folder `dags`. */
    async deploy(by = client): Promise<void> {
      const { faults } = await by.deploy(join(dir, 'dags'));
      if (faults.length > 0) throw new Error(JSON.stringify(faults));
    },
  };
}
