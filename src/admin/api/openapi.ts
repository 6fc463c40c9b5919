import { OPERATION_NAMES, type OperationName, OPERATIONS } from './admin.service.js';
import { inputSchema } from './input-schema.js';
import { needsFleet } from './operation.js';
import { RESULTS, SCHEMAS } from './result-schemas.generated.js';

const CSV = { 'text/csv': { schema: { type: 'string' } } };

const PROBLEM = {
  description:
    '400: the input is wrong. 401: no valid credential. 403: read-only access, or a request from another site. ' +
    '404: no such thing. 409: the present state does not allow it. 503: the database cannot be reached.',
  content: {
    'application/problem+json': {
      schema: {
        type: 'object',
        required: ['status', 'title', 'detail'],
        properties: { status: { type: 'integer' }, title: { type: 'string' }, detail: { type: 'string' } },
      },
    },
  },
};

/** The admin API, as this app serves it. */
export function openApiDocument(hasFleet: boolean): object {
  const names = OPERATION_NAMES.filter((name) => hasFleet || !needsFleet(OPERATIONS[name]));
  return {
    openapi: '3.1.1',
    info: { title: 'nestjs-lazy-cron admin API', version: '1' },
    // Relative to the document, so it holds under any prefix or proxy.
    servers: [{ url: '.' }],
    security: [{ token: [] }],
    paths: Object.fromEntries(
      names.map((name) => [`/${OPERATIONS[name].path}`, { [OPERATIONS[name].method.toLowerCase()]: describe(name) }]),
    ),
    components: {
      schemas: SCHEMAS,
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { Problem: PROBLEM },
    },
  };
}

function describe(name: OperationName) {
  const operation = OPERATIONS[name];
  const { method, summary, role, csv } = operation;
  const schema = inputSchema(operation);
  const parameters = Object.entries(schema.properties ?? {}).map(([field, type]) => ({
    name: field,
    in: 'query',
    required: schema.required?.includes(field) ?? false,
    schema: type,
  }));
  const requestBody = { required: true, content: csv === 'request' ? CSV : { 'application/json': { schema } } };
  return {
    operationId: name,
    summary,
    description: role === 'admin' ? 'Needs full access.' : 'Read-only access is enough.',
    tags: [needsFleet(operation) ? 'Fleet' : 'Scheduler'],
    ...(method === 'GET' ? { parameters } : { requestBody }),
    responses: {
      200: {
        description: 'The result',
        content: csv === 'response' ? CSV : { 'application/json': { schema: RESULTS[name] } },
      },
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}
