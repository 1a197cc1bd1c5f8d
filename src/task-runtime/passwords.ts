// Drivers take a connection string or a JSON credential apart, and may print its password alone.
import { unescape } from 'node:querystring';

const SAYS_SECRET =
  /(PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|_PASS|_PWD|_AUTHORIZATION|(API|ACCESS|ACCOUNT|PRIVATE)_?KEY|_KEY_DATA)\d*_/;
/** After such a word, these say that the value only tells about a secret, as in `DB_PASSWORD_FILE`. */
const SAYS_ABOUT =
  /_(FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|PORT|ADDR|NAME|ID|ARN|TYPE|MODE|METHOD|BACKEND|COMMAND|HEADER|SCOPE|REGION|PROJECT|BUCKET|TABLE|PREFIX|USER|EXPIRATION|EXPIRY)S?_/;

/** Whether the name of a variable or field says that its value is a password, secret, token or API key. */
export function namesSecret(name: string): boolean {
  const words = `_${name.replace(/(?<=[a-z])(?=[A-Z])|\W+/g, '_').toUpperCase()}_`;
  const said = SAYS_SECRET.exec(words);
  return said !== null && !SAYS_ABOUT.test(words.slice(said.index));
}

/** Inside a secret, more names mean one. */
const namesPart = (name: string) => namesSecret(name) || /^(key|sig|signature)$|(pass|pwd)$/i.test(name);

/** In `scheme://user:password@host`. People leave an `@` or a `/` in it unescaped, and many drivers accept that. */
const IN_URL = /:\/\/[^\s:/]*:(?!\d+[/?,;\s])(?:(\S+)@|([^\n@]+)@)/g;
/** Only the first `@` ends it, if the others are in the path or the query. */
const IN_TIDY_URL = /:\/\/[^\s:/]*:([^\s/?#@]+)@/g;

/** Forms with no word or scheme to tell them by. Ordinary text can look so too, so a short password does not count. */
const BARE_FORMS = [
  // Go's `user:password@tcp(host)`, and Oracle's `user/password@host`.
  /^(?!jdbc:)[\w.$-]+:(?!\/\/)(.{6,})@/g,
  /^(?:jdbc:oracle:\w+:)?[\w.$-]+\/"?(.{6,}?)"?@[^@]*$/g,
  /^(?:jdbc:oracle:\w+:)?[\w.$-]+\/(.{6,})@/g,
  // A URL whose password begins as a port would.
  /:\/\/[^\s:/]*:(.{6,})@/g,
  // A token in the user's place.
  /^https?:\/\/([^\s:/@]{12,}):?@/g,
  // `user:password`, and a line of `.pgpass`.
  /^(?:[^\s:]+:(?:\d+|\*):[^\s:]+:)?[\w.@-]+:([^\s:/]{8,})$/gm,
];

const AFTER_SCHEME = /^(?:Bearer|Basic|Token) +(\S+)$/gi;

const FIELD = /(?<![\w.-])([\w.-]+)[ \t]*=[ \t]*/g;
/** ODBC doubles the closing brace, ADO.NET doubles the quote, and libpq puts a backslash before it. */
const QUOTED = [
  { pattern: /^\{((?:[^}]|\}\})*)\}/, escape: /\}(\})/g },
  { pattern: /^"((?:[^"]|"")*)"(?=[\s;,]|$)/, escape: /"(")/g },
  { pattern: /^'((?:[^']|'')*)'(?=[\s;,]|$)/, escape: /'(')/g },
  { pattern: /^'((?:[^'\\]|\\.)*)'/, escape: /\\(.)/g },
];
const SWITCH = /^(true|false|yes|no|on|off|none|null|0|1)$/i;

const captured = (text: string, patterns: RegExp[]) =>
  patterns.flatMap((pattern) => Array.from(text.matchAll(pattern), ([, first, second]) => first ?? second!));

/** A field with no quotes ends with the separator that came before it. The first ends where another field begins. */
function fieldEnd(before: string): RegExp {
  if (/;[\w ]*$/.test(before)) return /[;\r\n]/;
  if (/[?&]$/.test(before)) return /[&\s]/;
  if (/, *$/.test(before)) return /[,\r\n]/;
  if (/\n\s*$/.test(before)) return /;?[\r\n]|;$/;
  if (/\s$/.test(before)) return /\s/;
  return /;[\w ]+=|[&,\s][\w.-]+=|;?[\r\n]|;$/;
}

/** The values in `name=value` pairs. */
function fieldsIn(text: string, isWanted: (name: string) => boolean): string[] {
  return Array.from(text.matchAll(FIELD)).flatMap(({ 0: opening, 1: name, index }) => {
    if (!isWanted(name!)) return [];
    const rest = text.slice(index + opening.length);
    const quoted = QUOTED.flatMap(({ pattern, escape }) => pattern.exec(rest)?.[1]!.replace(escape, '$1') ?? []);
    return quoted.length > 0 ? quoted : rest.split(fieldEnd(text.slice(0, index)), 1)[0]!.trim();
  });
}

/** The strings in `text` with their fields' names, if it is JSON. */
function stringsInJson(text: string): [string, string][] | undefined {
  const strings: [string, string][] = [];
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    JSON.parse(text, (name, value: unknown) => typeof value === 'string' && strings.push([name, value]));
    return strings;
  } catch {
    return undefined;
  }
}

function search(text: string, isWanted: (name: string) => boolean, forms: RegExp[]): string[] {
  const inside = (inner: string) => search(inner, isWanted, [IN_URL, IN_TIDY_URL]);
  const json = stringsInJson(text);
  if (json) return json.flatMap(([name, value]) => [...(isWanted(name) ? [value] : []), ...inside(value)]);
  const decoded = (value: string) => unescape(value.replaceAll('+', ' '));
  // A query can hold a whole connection string, as `odbc_connect` does.
  const nested = captured(text, [/[?&][\w.-]+=([^&\s]+)/g]).flatMap((value) => inside(decoded(value)));
  const found = [...captured(text.trim(), forms), ...fieldsIn(text, isWanted)];
  return [...found.flatMap((value) => [value, unescape(value), decoded(value)]), ...nested].filter(
    (value) => value !== '' && !SWITCH.test(value),
  );
}

/** Whether text that nobody has called a secret plainly holds a password. */
export const holdsPassword = (text: string): boolean => search(text, namesSecret, [IN_URL, IN_TIDY_URL]).length > 0;

/** Whatever may be a password inside a secret. */
export function partsOf(secret: string): string[] {
  const keys = stringsInJson(secret)?.flatMap(([name, value]) => (/key$/i.test(name) ? [value] : [])) ?? [];
  return [...keys, ...search(secret, namesPart, [IN_URL, IN_TIDY_URL, AFTER_SCHEME, ...BARE_FORMS])];
}
