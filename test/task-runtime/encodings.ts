import { execFileSync } from 'node:child_process';
import { stringify } from 'node:querystring';
import { inspect } from 'node:util';
import fc from 'fast-check';

const CHARACTERS = [...'abcdefnuxABCDEF0123456789 !"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~öß€密😀'];
/** Text that looks as if it were escaped already. */
const LOOKALIKES = ['%41', '%25', '\\n', '\\\\', '\\u0041', '&amp;'];

/** The same ones each time. */
export function randomSecrets(count: number): string[] {
  const text = fc.string({
    unit: fc.constantFrom(...CHARACTERS, ...LOOKALIKES),
    minLength: 14,
    maxLength: 70,
    size: 'max',
  });
  return fc.sample(text, { seed: 12, numRuns: count, unbiased: true }).map((value) => value.trim());
}

const JAVASCRIPT = {
  plain: String,
  encodeURIComponent,
  encodeURI,
  escape,
  inspect,
  json: JSON.stringify,
  jsonTwice: (value) => JSON.stringify(JSON.stringify(value)),
  jsonInUrl: (value) => encodeURIComponent(JSON.stringify(value)),
  urlTwice: (value) => encodeURIComponent(encodeURIComponent(value)),
  form: (value) => new URLSearchParams({ '': value }).toString().slice(1),
  querystring: (value) => stringify({ '': value }).slice(1),
  password: (password) => Object.assign(new URL('db://u@h'), { password }).password,
  base64InUrl: (value) => encodeURIComponent(Buffer.from(value).toString('base64')),
  base64url: (value) => Buffer.from(value).toString('base64url'),
  hex: (value) => Buffer.from(value).toString('hex'),
};

const PYTHON = String.raw`
import base64, html, json, re, shlex, sys
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import quoteattr
json.dump([{
  'quote': quote(s), 'quote_plus': quote_plus(s), 'quote_plus twice': quote_plus(quote_plus(s)),
  'json': json.dumps(s), 'json twice': json.dumps(json.dumps(s)), 'json in a URL': quote_plus(json.dumps(s)),
  'repr': repr(s), 'ascii': ascii(s), 'bytes': repr(s.encode()), 'repr in json': json.dumps(repr(s)),
  'html': html.escape(s), 'xml': quoteattr(s).encode('ascii', 'xmlcharrefreplace').decode(),
  'shlex': shlex.quote(s), 're': re.escape(s), 'sql': s.replace("'", "''"),
  'base64': base64.b64encode(s.encode()).decode(), 'base64 in lines': base64.encodebytes(s.encode()).decode(),
} for s in json.load(sys.stdin.buffer)], sys.stdout)
`;

/** Each of `values` as each encoder writes it. */
export function encodings(values: string[]) {
  const python = JSON.parse(
    execFileSync('python3', ['-c', PYTHON], { input: JSON.stringify(values), encoding: 'utf8' }),
  );
  return values.flatMap((value, index) => [
    ...Object.entries(JAVASCRIPT).map(([encoder, encode]) => ({ value, encoder, text: encode(value) as string })),
    ...Object.entries<string>(python[index]).map(([name, text]) => ({ value, encoder: `Python's ${name}`, text })),
  ]);
}

/** `password` as each database's driver wants it written. */
export function connectionStrings(password: string): string[] {
  const inUrl = encodeURIComponent(password);
  const inQuery = new URLSearchParams({ password });
  const odbc = `Driver={ODBC Driver 18};Server=db;UID=app;PWD={${password.replaceAll('}', '}}')}};Encrypt=yes`;
  return [
    `postgresql://app:${inUrl}@db:5432/orders?sslmode=require`,
    `mysql+pymysql://app:${password}@db/orders`,
    `mongodb://app:${inUrl}@a:27017,b:27017/orders?replicaSet=main`,
    `redis://:${inUrl}@db:6379/0`,
    `aws://KEYID:${inUrl}@?region_name=r-1`,
    `jdbc:postgresql://db/orders?user=app&${inQuery}&ssl=true`,
    `jdbc:sqlserver://db:1433;user=app;password={${password.replaceAll('}', '}}')}}`,
    `jdbc:oracle:thin:app/${password}@//db:1521/orders`,
    `app:${password}@tcp(db:3306)/orders`,
    `host=db password='${password.replace(/['\\]/g, '\\$&')}' dbname=orders`,
    `Server=db;User ID=app;Password="${password.replaceAll('"', '""')}";`,
    odbc,
    `mssql+pyodbc:///?${new URLSearchParams({ odbc_connect: odbc })}`,
    JSON.stringify({ host: 'db', login: 'app', password }),
  ];
}
