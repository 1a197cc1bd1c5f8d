import { testServer } from '../support/server.js';
import { stage } from './stage.js';

export async function executeStage() {
  const server = await testServer();
  const staged = await stage(
    server,
    `const given = t.params(z.object({ n: z.number().default(0) }));
  const double = step('double', { inputs: { given } }, async ({ inputs: { given: { n } }, dagId, signal }) => {
    if (n < 0) throw new Error('Negative.');
    if (dagId !== 'twice') await gate(dagId, signal);
    return 2 * n;
  });
  export default [
    dag({ id: 'twice', ...january, tasks: [double] }),
    ...['retried', 'cancelled'].map((id) => dag({ id, tasks: [double] })),
  ];`,
  );

  await Promise.all([staged.project.worker(), staged.deploy()]);
  return { ...staged, server };
}
