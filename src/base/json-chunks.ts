// JSON for results with so many rows that neither they nor their text should be held whole.

/** Small, since Node's compression streams bound their queues by the number of chunks. */
const CHUNK_LENGTH = 4096;

type Rows = Iterable<unknown> | AsyncIterable<unknown>;

const isRows = (value: unknown): value is Rows =>
  typeof value === 'object' && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);

/** The text of `JSON.stringify(result, null, indent)`, where the result or any of its fields may be an iterable. */
export async function* jsonChunks(result: object, indent = 0): AsyncGenerator<string> {
  const line = (depth: number) => (indent ? `\n${' '.repeat(indent * depth)}` : '');
  const textOf = (value: unknown, depth: number) => JSON.stringify(value, null, indent).replaceAll('\n', line(depth));
  let text = '';

  async function* list(rows: Rows, depth: number) {
    let before = '[';
    for await (const row of rows) {
      text += before + line(depth + 1) + textOf(row, depth + 1);
      before = ',';
      if (text.length < CHUNK_LENGTH) continue;
      yield text;
      text = '';
    }
    text += before === '[' ? '[]' : `${line(depth)}]`;
  }

  if (isRows(result)) {
    yield* list(result, 0);
  } else {
    let before = '{';
    for (const [name, value] of Object.entries(result)) {
      if (value === undefined) continue;
      text += `${before}${line(1)}${JSON.stringify(name)}:${indent ? ' ' : ''}`;
      before = ',';
      if (isRows(value)) yield* list(value, 1);
      else text += textOf(value, 1);
    }
    text += before === '{' ? '{}' : `${line(0)}}`;
  }
  yield text;
}
