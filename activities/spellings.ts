import { unescape } from 'node:querystring';

/** A shorter piece of a secret, such as the `{` of a JSON key file, gives nothing away. */
const MIN_PIECE_LENGTH = 8;

/** The ways in which a secret's whole text, or a line of it, commonly gets printed. */
export function spellingsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n|\\n/).map((line) => line.trim());
  return [
    secret,
    secret.trim(),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
    encodeURI(secret),
    new URLSearchParams({ '': secret }).toString().slice(1),
    Object.assign(new URL('http://host'), { password: secret }).password,
    // How `console.log` shows a string inside an object.
    secret.replaceAll('\\', '\\\\'),
    ...[...inBase64(secret), ...lines].filter((piece) => piece.length >= MIN_PIECE_LENGTH),
  ].filter((spelling) => spelling.trim() !== '');
}

/** Alone, and at each offset inside longer text, as in the `user:password` of an Authorization header. */
function inBase64(secret: string): string[] {
  const bytes = Buffer.byteLength(secret);
  return (['base64', 'base64url'] as const).flatMap((alphabet) => {
    const encode = (offset: number) => Buffer.from(' '.repeat(offset) + secret).toString(alphabet);
    // The characters at either end also hold bits of the text around it.
    const inside = (offset: number) =>
      encode(offset).slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes) * 4) / 3));
    return [encode(0).replace(/=+$/, ''), ...[0, 1, 2].map(inside)];
  });
}

const SECRET_FIELD = /pass|pwd|secret|token$|key$/i;

/** Drivers take a connection URL or a JSON credential apart, and may print its password alone. */
export function partsOf(secret: string): string[] {
  const password = URL.parse(secret)?.password;
  const parts = password ? [password, unescape(password)] : [];
  try {
    JSON.parse(
      secret,
      (field, value: unknown) => typeof value === 'string' && SECRET_FIELD.test(field) && parts.push(value),
    );
  } catch {
    // It is not JSON.
  }
  return parts;
}
