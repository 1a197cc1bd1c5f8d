// What a place in a text may stand for. Each encoder escapes its own choice of characters, so every one is read both ways.

/** The text from some place up to `end` may stand for `text`. */
export interface Reading {
  text: string;
  end: number;
}

/** An escape can be escaped in turn, as `%` is in `%252A`. */
const MAX_NESTING = 4;
/** As in `\U0001f600` and `&#1114111;`. */
const LONGEST_BODY = 9;

const NAMED: Record<string, string> = {
  ...{ n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v' },
  ...{ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" },
};

/** What follows the character that opens an escape: in URLs, in JSON and other string literals, and in HTML and XML. */
const BODIES = new Map([
  ['%', /(?<hex>[\da-fA-F]{2})|u(?<unit>[\da-fA-F]{4})/y],
  ['\\', /[xuU](?<hex>(?<=x)\w{2}|(?<=u)\w{4}|(?<=U)\w{8})|(?<octal>[0-3][0-7]{2})|(?<name>[nrtbfv])/y],
  ['&', /(?:#x(?<hex>\w{1,6})|#(?<decimal>\d{1,7})|(?<name>amp|lt|gt|quot|apos));/y],
]);

function decode({ hex, unit, octal, decimal, name }: Record<string, string | undefined>): string | undefined {
  if (name) return NAMED[name];
  const code = Number(decimal ?? (octal ? `0o${octal}` : `0x${hex ?? unit}`));
  return code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
}

/**
 * The character at `at`, and what it decodes to if it opens an escape. A byte is read as the character of that number.
 * Unless the text is `whole`, this gives undefined where more of it could complete an escape.
 */
export function readingsAt(text: string, at: number, whole: boolean): Reading[] | undefined {
  let last: Reading = { text: text[at]!, end: at + 1 };
  const readings = [last];
  for (let body; readings.length <= MAX_NESTING && (body = BODIES.get(last.text));) {
    if (!whole && text.length - last.end < LONGEST_BODY && /^[\w#]*$/.test(text.slice(last.end))) return undefined;
    body.lastIndex = last.end;
    const groups = body.exec(text)?.groups;
    const decoded = groups && decode(groups);
    if (decoded === undefined) break;
    readings.push((last = { text: decoded, end: body.lastIndex }));
  }
  if (last.text === '+') readings.push({ text: ' ', end: last.end });
  return readings;
}
