import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { refuseOldServer } from '../../src/temporal/requirements.js';
import { loadSettings } from '../../src/temporal/settings.js';
import { scratchFolder } from '../support/folder.js';

afterEach(() => vi.unstubAllEnvs());

function withFile(text: string): string {
  const file = join(scratchFolder({ 'temporal.toml': text }), 'temporal.toml');
  for (const name of ['TEMPORAL_ADDRESS', 'TEMPORAL_NAMESPACE']) vi.stubEnv(name, '');
  vi.stubEnv('TEMPORAL_CONFIG_FILE', file);
  return file;
}

test.each(['', '# Nothing yet\n'])('a settings file with no profile is named (%j)', (text) => {
  const file = withFile(text);
  expect(() => loadSettings({})).toThrow(`${file} has no profile. Give it a line [profile.default]`);
  withFile('[profile.default]');
  expect(loadSettings({}).namespace).toBe('default');
});

test('TEMPORAL_ENV does not leave us on the default server or namespace unseen', () => {
  withFile('[profile.default]');
  vi.stubEnv('TEMPORAL_ENV', 'prod');
  for (const options of [{}, { address: 'prod:7233' }, { namespace: 'shop' }]) {
    expect(() => loadSettings(options)).toThrow('TEMPORAL_ENV is "prod"');
  }
  expect(loadSettings({ address: 'prod:7233', namespace: 'shop' }).namespace).toBe('shop');
});

test('a server without Update is refused', () => {
  for (const version of ['1.24.3', '1.9.0']) expect(() => refuseOldServer(version, true)).toThrow('1.25 or later');
  for (const version of ['1.25.0', '1.100.0', '2.0.0', '', undefined]) {
    expect(() => refuseOldServer(version, undefined)).not.toThrow();
  }
  expect(() => refuseOldServer('1.31.0', false)).toThrow('enableUpdateWorkflowExecution');
});
