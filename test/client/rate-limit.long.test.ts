import { expect, test } from 'vitest';
import { testServer } from '../support/server.js';
import { stage } from './stage.js';

test('a deploy of many DAGs waits out a limit of ten requests a second', async () => {
  const server = await testServer({ dynamicConfig: { 'frontend.namespaceRPS': 10 } });
  const ids = Array.from({ length: 60 }, (_, position) => `dag${position}`);
  const source = ids.map((id) => `export const ${id} = dag({ id: '${id}', tasks: [step('a')] });`);
  const { deploy } = await stage(server, source.join('\n'));
  expect((await deploy()).map(({ action }) => action)).toEqual(ids.map(() => 'created'));
});
