import { Hono, type Context, type MiddlewareHandler } from 'hono';
import type { z } from 'zod';
import { readBody, readQuery } from './input.js';

/** A route, as both the server and the OpenAPI document know it. */
export interface Operation<Input extends z.ZodObject = z.ZodObject> {
  method: 'get' | 'post' | 'delete';
  /** Under `/api`, with each name written as `:dag`. */
  path: string;
  summary: string;
  /** Checks the query of a GET, and the body of any other request. With none, neither is read. */
  input?: Input;
  /** It answers with plain text, and not JSON. */
  text?: true;
  /** It needs no token. */
  open?: true;
}

/** The only way to add a route, so that the document lacks none, and describes the schema that checks each. */
export class Routes {
  readonly operations: Operation[] = [];
  private readonly hono = new Hono();

  /** Each guard covers the routes that are added after it. */
  guard(...guards: MiddlewareHandler[]): void {
    this.hono.use(...guards);
  }

  add<Input extends z.ZodObject>(
    operation: Operation<Input>,
    answer: (c: Context, input: z.output<Input>) => Response | Promise<Response>,
    ...middleware: MiddlewareHandler[]
  ): void {
    const { method, path, input } = operation;
    const read = method === 'get' ? readQuery : readBody;
    this.operations.push(operation);
    for (const each of middleware) this.hono.on(method, path, each);
    this.hono.on(method, path, async (c) => answer(c, (input ? await read(c, input) : {}) as z.output<Input>));
  }

  mount(app: Hono, prefix: string): void {
    app.route(prefix, this.hono).all(`${prefix}/*`, (c) => c.notFound());
  }
}
