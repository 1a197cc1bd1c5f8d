import type { Context } from 'hono';
import { jsonChunks } from '../base/json-chunks.js';

/** A failure before the first chunk gets its own status. A later one breaks the connection, so no JSON looks whole. */
export async function streamJson(c: Context, result: object): Promise<Response> {
  const chunks = jsonChunks(result);
  const encoder = new TextEncoder();
  const first = await chunks.next();
  const body = new ReadableStream<Uint8Array>({
    start: (stream) => stream.enqueue(encoder.encode(first.value as string)),
    async pull(stream) {
      const next = await chunks.next();
      if (next.done) stream.close();
      else stream.enqueue(encoder.encode(next.value));
    },
    cancel: () => chunks.return(undefined).then(),
  });
  return c.body(body, 200, { 'Content-Type': 'application/json', 'Transfer-Encoding': 'chunked' });
}
