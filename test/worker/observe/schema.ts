// Checks events against OpenLineage's JSON schemas. OpenLineage publishes no npm package, so by default this uses our
// own statement of the parts that we send, which is stricter: it allows no field that it does not know.
// For the published schemas, set OPENLINEAGE_SPEC to the `spec` folder of a checkout of OpenLineage.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';

const text = { type: 'string' };
const formatted = (format) => ({ ...text, format });
const object = (required, optional = {}) => ({
  type: 'object',
  properties: { ...required, ...optional },
  required: Object.keys(required),
  additionalProperties: false,
});
const schema = (path, name, definition) => ({
  $id: `https://openlineage.io/spec/${path}`,
  $defs: { [name]: definition },
});
const facet = (version, name, required, optional) =>
  schema(
    `facets/${version}/${name}.json`,
    name,
    object({ _producer: formatted('uri'), _schemaURL: formatted('uri'), ...required }, optional),
  );

const [time, runId, named] = [formatted('date-time'), formatted('uuid'), { namespace: text, name: text }];
const facets = { type: 'object', additionalProperties: { type: 'object', required: ['_producer', '_schemaURL'] } };
const datasets = { type: 'array', items: object(named) };
const ancestor = { run: object({ runId }), job: object(named) };

const OUR_OWN = [
  schema(
    '2-0-2/OpenLineage.json',
    'RunEvent',
    object(
      {
        eventTime: time,
        producer: formatted('uri'),
        schemaURL: formatted('uri'),
        run: object({ runId }, { facets }),
        job: object(named, { facets }),
      },
      {
        eventType: { enum: ['START', 'RUNNING', 'COMPLETE', 'ABORT', 'FAIL', 'OTHER'] },
        inputs: datasets,
        outputs: datasets,
      },
    ),
  ),
  facet('1-0-1', 'NominalTimeRunFacet', { nominalStartTime: time }, { nominalEndTime: time }),
  facet('1-2-0', 'ParentRunFacet', ancestor, { root: object(ancestor) }),
  facet('1-0-1', 'ErrorMessageRunFacet', { message: text, programmingLanguage: text }, { stackTrace: text }),
  facet('2-0-4', 'JobTypeJobFacet', { processingType: text, integration: text }, { jobType: text }),
];

function published(folder) {
  const files = ['OpenLineage.json', ...readdirSync(join(folder, 'facets')).map((name) => join('facets', name))];
  return files
    .filter((file) => file.endsWith('.json'))
    .map((file) => JSON.parse(readFileSync(join(folder, file), 'utf8')));
}

const { OPENLINEAGE_SPEC } = process.env;
const schemas = OPENLINEAGE_SPEC ? published(OPENLINEAGE_SPEC) : OUR_OWN;
const ajv = addFormats(new Ajv2020({ schemas, strict: false, allErrors: true }));

/** How an event and its facets break the schemas that they name. It throws if one names a schema that is unknown. */
export function violationsOf(event) {
  const parts = [event, ...Object.values({ ...event.run.facets, ...event.job.facets })];
  return parts.flatMap((part) => (ajv.validate(part.schemaURL ?? part._schemaURL, part) ? [] : ajv.errorsText()));
}
