// The OpenAPI document, made from the routes and the schemas that check their requests.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { packagePath } from '../base/package-path.js';
import { STATUSES } from './problems.js';
import type { Operation } from './routes.js';

type Schema = z.core.JSONSchema.BaseSchema;

const NAME = /:(\w+)/g;
const NAMES: Record<string, string> = {
  dag: "The DAG's id.",
  date: 'A logical date, spelt as on the command line, or `latest`.',
  task: "A task's id, or an item such as `match[acme]`.",
  asset: "The asset's name.",
};

const Problem = z.object({ error: z.object({ code: z.enum(Object.keys(STATUSES)), message: z.string() }) });
const asJson = (schema: Schema) => ({ 'application/json': { schema } });

export function openApiDocument(operations: Operation[]): object {
  const schemas: Record<string, unknown> = {};

  /** A schema that refers to itself, as any JSON does, keeps its definitions among the document's components. */
  function convert(source: z.ZodType, io: 'input' | 'output', owner: string): Schema {
    const text = JSON.stringify(z.toJSONSchema(source, { io, unrepresentable: 'any' }));
    const schema = JSON.parse(text.replaceAll('"#/$defs/', `"#/components/schemas/${owner}`)) as Schema;
    for (const [name, definition] of Object.entries(schema.$defs ?? {})) schemas[owner + name] = definition;
    delete schema.$defs;
    delete schema.$schema;
    return schema;
  }

  function queryParameter(name: string, field: z.ZodType, owner: string) {
    // Every value in a query is text, so what it is read as says more: a number, a boolean or one of a list.
    const parsed = convert(field, 'output', owner);
    const schema = parsed.type && parsed.type !== 'array' ? parsed : convert(field, 'input', owner);
    return { name, in: 'query', required: !field.safeParse(undefined).success, schema };
  }

  function describe({ method, path, summary, input, text, open }: Operation) {
    const operationId = method + path.replace(/\W+(\w)/g, (_, letter: string) => letter.toUpperCase());
    const names = Array.from(path.matchAll(NAME), ([, name = '']) => ({
      name,
      in: 'path',
      required: true,
      description: NAMES[name],
      schema: { type: 'string' },
    }));
    const fields = Object.entries<z.ZodType>(method === 'get' ? (input?.shape ?? {}) : {});
    const body = method === 'get' ? undefined : input;
    return {
      operationId,
      summary,
      security: open && [],
      parameters: [...names, ...fields.map(([name, field]) => queryParameter(name, field, operationId))],
      requestBody: body && {
        required: !body.safeParse({}).success,
        content: asJson(convert(body, 'input', operationId)),
      },
      responses: {
        200: { description: 'Done.', content: text ? { 'text/plain': { schema: { type: 'string' } } } : asJson({}) },
        default: { description: 'A failure.', content: asJson({ $ref: '#/components/schemas/Problem' }) },
      },
    };
  }

  const paths: Record<string, Record<string, unknown>> = {};
  for (const operation of operations) {
    (paths[operation.path.replace(NAME, '{$1}')] ??= {})[operation.method] = describe(operation);
  }
  schemas.Problem = convert(Problem, 'output', 'Problem');
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };
  return {
    openapi: '3.1.0',
    info: { title: 'tempodag', version, description: 'Each answer has the type that `tempodag/client` gives it.' },
    servers: [{ url: '/api' }],
    // A server that has no token asks for none.
    security: [{ token: [] }, {}],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}
