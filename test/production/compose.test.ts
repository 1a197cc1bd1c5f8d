import { parse } from 'dotenv';
import { expect, test } from 'vitest';
import { composeConfig, REQUIRED, servicesWith } from './compose.js';

test('the file pins its images, checks what keeps running, and publishes only on loopback', async () => {
  const services = Object.values(await servicesWith({ COMPOSE_PROFILES: 'temporal-ui' }));
  const images = services.flatMap(({ image }) => image ?? []);
  expect(images).toEqual(Array(5).fill(expect.stringMatching(/:\d+\.\d+/)));
  const lasting = services.filter(({ restart }) => restart);
  expect(lasting.map(({ healthcheck }) => healthcheck?.test[0])).toEqual(Array(5).fill('CMD'));
  const ports = services.flatMap(({ ports = [] }) => ports.map(({ host_ip, published }) => `${host_ip}:${published}`));
  expect(ports.sort()).toEqual(['127.0.0.1:7233', '127.0.0.1:8080', '127.0.0.1:8233']);
});

test('each service gets only the secrets that it needs', async () => {
  const secrets = { ...REQUIRED, API_TOKEN: 'of-a-task', AWS_SECRET_ACCESS_KEY: 'of-the-bucket' };
  const holdersWith = async (settings = {}) => {
    const services = Object.entries(await servicesWith({ ...secrets, ...settings }));
    const holders = (secret) => services.filter(([, service]) => JSON.stringify(service).includes(secret));
    return Object.values(secrets).map((secret) =>
      holders(secret)
        .map(([name]) => name)
        .join(' '),
    );
  };
  expect(await holdersWith()).toEqual(['ui', 'postgres schema temporal', 'deploy worker', 'deploy worker']);
  expect((await holdersWith({ TEMPODAG_STORE: 's3://logs' })).slice(2)).toEqual(['deploy worker', 'deploy ui worker']);
});

test("Temporal's UI is off and not linked to unless it is asked for, and then takes no writes", async () => {
  const usual = await servicesWith();
  expect([usual['temporal-ui'], usual.ui.environment.TEMPODAG_TEMPORAL_UI_URL]).toEqual([undefined, '']);
  const asked = await servicesWith({ COMPOSE_PROFILES: 'temporal-ui' });
  expect(asked['temporal-ui'].environment.TEMPORAL_DISABLE_WRITE_ACTIONS).toBe('true');
});

test('a value in single quotes in .env is the same to Compose and to a worker', async () => {
  const value = 'a$b ${HOME} \\n "c" #d';
  const { ui } = await servicesWith({ TEMPODAG_UI_TOKEN: `'${value}'` });
  // Compose doubles each `$` when it prints its settings.
  expect(ui.environment.TEMPODAG_UI_TOKEN.replaceAll('$$', '$')).toBe(value);
  expect(parse(`NAME='${value}'`).NAME).toBe(value);
});

test.for(Object.keys(REQUIRED))('there is no default for %s', async (name) => {
  const { code, stderr } = await composeConfig({ ...REQUIRED, [name]: '' });
  expect([code, stderr]).toEqual([1, expect.stringContaining(name)]);
});
