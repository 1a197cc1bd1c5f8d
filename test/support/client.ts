import { connect } from '../../src/client/index.js';
import { cleanUpLater } from './cleanup.js';
import type { TestProject } from './project.js';

/** A `TempodagClient` with the project's server, name and store. It is closed after the file's last test. */
export async function testClient(project: TestProject) {
  const client = await connect(project.clientOptions);
  cleanUpLater(() => client.close());
  return client;
}
