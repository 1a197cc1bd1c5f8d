import type { HttpBindings } from '@hono/node-server';
import { TempodagError } from '../base/errors.js';
import type { TempodagClient } from '../client/types/index.js';
import { LogsQuery } from './input.js';
import { type Names, TASK } from './reads.js';
import type { Routes } from './routes.js';

export function addLogs(routes: Routes, client: TempodagClient): void {
  const summary = "A task's log, as it is written";
  routes.add({ method: 'get', path: `${TASK}/logs`, summary, input: LogsQuery, text: true }, async (c, query) => {
    const { dag, date, task } = c.req.param() as Names;
    const options = { ...query, signal: c.req.raw.signal };
    const pieces = client.logs(dag, date, task, options)[Symbol.asyncIterator]();
    // Until the first piece has come, a failure can still be answered with a status.
    const first = await pieces.next();

    const pass = (controller: ReadableStreamDefaultController<Uint8Array>, piece: IteratorResult<string>) =>
      piece.done ? controller.close() : controller.enqueue(Buffer.from(piece.value));
    // Only a broken connection can now say that the log is not whole. The next request is told the cause.
    const cutOff = (error: unknown) => {
      if (!(error instanceof TempodagError)) throw error;
      (c.env as HttpBindings).outgoing.destroy();
    };
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => pass(controller, first),
      pull: (controller) => pieces.next().then((piece) => pass(controller, piece), cutOff),
      cancel: async () => void (await pieces.return?.()),
    });
    // X-Accel-Buffering keeps nginx from holding lines back.
    return c.body(body, 200, { 'Content-Type': 'text/plain; charset=utf-8', 'X-Accel-Buffering': 'no' });
  });
}
