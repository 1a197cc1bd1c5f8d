import { Hono } from 'hono';
import type { TempodagClient } from '../client/types.js';
import { LogsQuery, readQuery } from './input.js';
import { TASK } from './reads.js';

export function logRoutes(client: TempodagClient): Hono {
  return new Hono().get(`${TASK}/logs`, async (c) => {
    const { dag, date, task } = c.req.param();
    const options = { ...readQuery(c, LogsQuery), signal: c.req.raw.signal };
    const pieces = client.logs(dag, date, task, options)[Symbol.asyncIterator]();
    // Until the first piece has come, a failure can still be answered with a status.
    const first = await pieces.next();

    const pass = (controller: ReadableStreamDefaultController<Uint8Array>, piece: IteratorResult<string>) =>
      piece.done ? controller.close() : controller.enqueue(Buffer.from(piece.value));
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => pass(controller, first),
      pull: async (controller) => pass(controller, await pieces.next()),
      cancel: async () => void (await pieces.return?.()),
    });
    // X-Accel-Buffering keeps nginx from holding lines back.
    return c.body(body, 200, { 'Content-Type': 'text/plain; charset=utf-8', 'X-Accel-Buffering': 'no' });
  });
}
