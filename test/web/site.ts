import { startUi, type UiOptions } from '../../src/web/server.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testClient } from '../support/client.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';

/** A real server with a deployed project and its worker. `serve` starts a UI over them. */
export async function testSite(files: Record<string, string>) {
  const server = await testServer();
  const project = testProject({ server, files });
  const client = await testClient(project);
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
