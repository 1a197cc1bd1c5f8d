import { expect, test } from 'vitest';
import { composeConfig, REQUIRED, servicesWith } from './compose.js';

test('the file pins its images, checks what keeps running, and publishes only on loopback', async () => {
  const services = Object.values(await servicesWith());
  const images = services.flatMap(({ image }) => image ?? []);
  expect(images).toEqual(Array(5).fill(expect.stringMatching(/:\d+\.\d+/)));
  const lasting = services.filter(({ restart }) => restart);
  expect(lasting.map(({ healthcheck }) => healthcheck?.test[0])).toEqual(Array(5).fill('CMD'));
  const ports = services.flatMap(({ ports = [] }) => ports.map(({ host_ip, published }) => `${host_ip}:${published}`));
  expect(ports.sort()).toEqual(['127.0.0.1:7233', '127.0.0.1:8080', '127.0.0.1:8233']);
});

test.for(Object.keys(REQUIRED))('there is no default for %s', async (name) => {
  const { code, stderr } = await composeConfig({ ...REQUIRED, [name]: '' });
  expect([code, stderr]).toEqual([1, expect.stringContaining(name)]);
});
