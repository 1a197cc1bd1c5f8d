/** A shorter piece of a secret, such as the `{` of a JSON key file, gives nothing away. */
const MIN_PIECE_LENGTH = 8;

/** A secret's text, its lines, and its bytes in base64 and hex. The search itself sees through escapes. */
export function spellingsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n|\\n/).map((line) => line.trim());
  const hex = secret.length < MIN_PIECE_LENGTH ? '' : Buffer.from(secret).toString('hex');
  // Node shows a Buffer as its first 50 bytes, spaced.
  const shown = (hex.match(/../g) ?? []).slice(0, 50).join(' ');
  const pieces = [...inBase64(secret), hex, hex.toUpperCase(), shown, ...lines];
  return [secret, secret.trim(), ...pieces.filter((piece) => piece.length >= MIN_PIECE_LENGTH)].filter(
    (spelling) => spelling.trim() !== '',
  );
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
