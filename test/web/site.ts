import { startUi, type UiOptions } from '../../src/web/server.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testClient } from '../support/client.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';

/** A real server with a deployed project and its worker. `serve` starts a UI over them. `store` is one of `startMinio`. */
export async function testSite(files: Record<string, string>, store?: string) {
  const server = await testServer();
  const aws = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('AWS_')));
  const project = testProject({ server, files, env: store ? { ...aws, TEMPODAG_STORE: store } : {} });
  const client = await testClient({
    ...project,
    clientOptions: { ...project.clientOptions, store: store ?? project.store },
  });
  const [worker] = await Promise.all([project.worker(), client.deploy(project.dags)]);

  async function serve(options: Partial<UiOptions> = {}) {
    const ui = await startUi({ client, port: 0, ...options });
    cleanUpLater(() => ui.stop());
    return ui;
  }
  /** Runs a date to its end. */
  async function run(dagId: string, date: string) {
    await client.trigger(dagId, { date });
    return client.wait(dagId, date);
  }
  return { server, project, client, worker, serve, run };
}
