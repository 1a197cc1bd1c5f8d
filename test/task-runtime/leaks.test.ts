import { spawnSync } from 'node:child_process';
import { inspect } from 'node:util';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Mask } from '../../src/task-runtime/mask.js';
import { secret, shell, task } from '../../src/index.js';
import { connectionStrings, encodings, randomSecrets } from './encodings.js';
import { perform } from './perform.js';

afterEach(() => void vi.unstubAllEnvs());

const program = (command, options = {}) => shell({ id: 'work', command, ...options });
const telling = (text, inputs = {}) => task({ id: 'work', inputs, run: ({ log }) => (log(text), [text]) });

describe('a program', () => {
  test("gets its own secrets and ordinary variables, but no other task's secret and not the UI's token", async () => {
    const names = ['THEIRS', 'FILED_FILE', 'TEMPODAG_UI_TOKEN', 'MINE', 'INPUT', 'REGION'];
    for (const name of names) vi.stubEnv(name, `value-of-${name}`);
    const other = program('true', { id: 'other', env: { A: secret('THEIRS'), B: secret('FILED') } });
    const { output } = await perform(
      program(`echo ${[...names, 'RENAMED'].map((name) => `\${${name}+${name}}`).join(' ')}`, {
        inputs: { input: secret('INPUT') },
        env: { RENAMED: secret('MINE') },
      }),
      {},
      { others: [other] },
    );
    expect(output).toEqual({ json: 'MINE INPUT REGION RENAMED' });
  });

  test("gets no secret that another task's env function has named, and no log shows it", async () => {
    vi.stubEnv('ACME_LOGIN', 'Quiet-Harbor-4821');
    await perform(program('true', { env: () => ({ LOGIN: secret(`${'acme'.toUpperCase()}_LOGIN`) }) }));
    expect((await perform(program('echo "[$ACME_LOGIN]"'))).output).toEqual({ json: '[]' });
    expect((await perform(telling(process.env.ACME_LOGIN))).log).toBe('***\n');
  });
});

describe('a variable that no task declares', () => {
  test.each([
    ...['AWS_SECRET_ACCESS_KEY', 'PGPASSWORD', 'MYSQL_PWD', 'DB_PASS', 'GITHUB_TOKEN_2', 'stripeApiKey']
      .concat('TEMPORAL_TLS_CLIENT_KEY_DATA', 'SSH_PRIVATE_KEY')
      .map((name) => [name, 'Quiet-Harbor-4821']),
    ['TEMPORAL_GRPC_META_AUTHORIZATION', 'Bearer Quiet-Harbor-4821'],
    ['DATABASE_URL', 'postgres://app:Quiet-Harbor-4821@db/orders'],
    ['WAREHOUSE', 'Server=db;Password=Quiet-Harbor-4821;'],
  ])('is inherited, masked and refused in an output if it is %s=%s', async (name, value) => {
    vi.stubEnv(name, value);
    const { log, error } = await perform(program(`echo Quiet-Harbor-4821; printenv ${name}`));
    expect(log).toBe('***\n***\n');
    expect(error.message).toContain(`output holds the secret ${name}`);
  });

  test.each([
    ['POSTGRES_PASSWORD', 'postgres'],
    ['API_TOKEN', 'test'],
    ['PARTITION_KEY', 'customer_number'],
    ['KEY', 'exports/2024/orders.csv'],
    ['DB_PASSWORD_FILE', '/run/secrets/database'],
    ['TOKEN_PATH', '/var/run/service/account'],
    ['OAUTH_TOKEN_URL', 'https://login.example.com:8443/token?hint=me@example.com'],
    ['DB_SECRET_NAME', 'production/warehouse'],
    ['TOKENIZER', 'bert-base-uncased'],
    ['COMPASS_HEADING', 'north-by-northwest'],
    ['OLDPWD', '/home/someone/project'],
    ['PWD', '/home/someone/project'],
    ['LAYOUT', '{"sortKey":"customer_number"}'],
    ['OPTIONS', 'use_token=false;sort_key=customer_number'],
  ])('is left alone if it is %s=%s', async (name, value) => {
    vi.stubEnv(name, value);
    expect(await perform(telling(value))).toMatchObject({ log: `${value}\n`, output: { json: [value] } });
  });

  test('with a short password in it is masked whole, and that word alone is not', async () => {
    vi.stubEnv('DATABASE_URL', 'postgres://app:postgres@db/orders');
    expect((await perform(telling(`postgres at ${process.env.DATABASE_URL}`))).log).toBe('postgres at ***\n');
  });
});

test.each([
  'aws://KEYID:Quiet-Harbor-4821@?region_name=r-1',
  'Server=db;Password=Quiet-Harbor-4821;',
  'Password = Quiet-Harbor-4821; User ID = app',
  'host=db user=app password=Quiet-Harbor-4821 dbname=orders',
  'db:6379,password=Quiet-Harbor-4821,ssl=true',
  'AccountName=app;AccountKey=Quiet-Harbor-4821;EndpointSuffix=db',
  'jdbc:databricks://db:443;UID=token;PWD=Quiet-Harbor-4821',
  'https://db/orders?sv=1&sig=Quiet-Harbor-4821',
  'https://Quiet-Harbor-4821@db/orders',
  'db:5432:orders:app:Quiet-Harbor-4821',
  'app:Quiet-Harbor-4821',
  '[client]\nuser = app\npassword = Quiet-Harbor-4821\n',
  '{"orders":{"url":"postgres://app:Quiet-Harbor-4821@db"}}',
])('the password in %j is masked, and its other words are not', (text) => {
  expect(new Mask([text]).apply('app db orders true r-1 Quiet-Harbor-4821.')).toBe('app db orders true r-1 ***.');
});

test.each(['Odd%2APhrase%5E77', 'Odd%2aPhrase^77', 'Odd%252APhrase%255E77', String.raw`\u004fdd\*Phrase&#94;%377`])(
  'Odd*Phrase^77 is masked as %s',
  (text) => expect(new Mask(['Odd*Phrase^77']).apply(`<${text}>`)).toBe('<***>'),
);

describe('a random secret is in no log, error or output', () => {
  const secrets = randomSecrets(40);

  /** What is left of `text` by a task that was given `value`. */
  async function tracesOf(value: string, text: string) {
    vi.stubEnv('RANDOM_VALUE', value);
    const inputs = { value: secret('RANDOM_VALUE') };
    const run = ({ log }) => {
      log(text);
      throw Object.assign(new Error(text), { details: [text] });
    };
    const { log, error } = await perform(task({ id: 'work', inputs, run }));
    const { state } = await perform(telling(text, inputs));
    return { texts: [log.trimEnd(), error.message, error.details[0]], state };
  }

  test('through the encoders of JavaScript and Python', async () => {
    for (const { value, encoder, text } of encodings(secrets)) {
      const { texts, state } = await tracesOf(value, text);
      // Quotes, padding and the like may stay.
      for (const left of texts)
        expect(left, inspect({ value, encoder })).toMatch(/^[b$\W]*\*\*\*(\W|%3D|%22)*$|^%22(%5C)*\*\*\*%22$/);
      expect(state, inspect({ value, encoder })).toBe('failed');
    }
  });

  test('as the password of a connection string', async () => {
    for (const password of secrets) {
      for (const value of connectionStrings(password)) {
        expect(await tracesOf(value, password), value).toEqual({ texts: ['***', '***', '***'], state: 'failed' });
      }
    }
  });

  test('as bash quotes it', async () => {
    for (const value of secrets) {
      const { stdout } = spawnSync('bash', ['-c', 'printf "%q" "$1"', '-', value], { encoding: 'utf8' });
      expect((await tracesOf(value, stdout)).texts[0], value).toMatch(/^\W*\*\*\*\W*$/);
    }
  });
});
