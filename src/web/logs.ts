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
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => pass(controller, first),
      pull: async (controller) => pass(controller, await pieces.next()),
      cancel: async () => void (await pieces.return?.()),
    });
    // X-Accel-Buffering keeps nginx from holding lines back.
    return c.body(body, 200, { 'Content-Type': 'text/plain; charset=utf-8', 'X-Accel-Buffering': 'no' });
  });
}
